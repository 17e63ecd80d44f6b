"""An HTTPS proxy on loopback that answers for GitHub's hosts itself, and reaches no other."""

import json
import os
import ssl
import subprocess
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.github import description
from tests.github.stand_in import FORMER_HOME, HOME
from tests.run.lab import certificate

HOSTS = (
    "github.com",
    "api.github.com",
    "uploads.github.com",
    "release-assets.githubusercontent.com",
)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.host = self.path.removesuffix(":443")
        if self.host not in HOSTS:
            self.server.hub.faults.append(f"something asked for {self.path}")
            return self.reply(403, b"")
        self.reply(200, None)
        self.connection = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.rfile, self.wfile = self.connection.makefile("rb"), self.connection.makefile("wb")
        self.close_connection = False
        return None

    def finish(self):
        super().finish()
        self.connection.close()

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for header in dict(headers).items():
            self.send_header(*header)
        if body is not None:
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body or b"")

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def serve(self):
        hub, url, body = self.server.hub, urlsplit(self.path), self.body()
        try:
            if FORMER_HOME in url.path:
                moved = f"https://{self.host}{self.path.replace(FORMER_HOME, HOME)}"
                self.reply(301 if self.command == "GET" else 307, b"", {"Location": moved})
            elif self.host.startswith(("api.", "uploads.")):
                status, reply, headers = self.api(hub, url, body)
                text = b"" if reply is None else json.dumps(reply).encode()
                self.reply(status, text, {"Content-Type": "application/json", **headers})
            elif ".git/" in url.path:
                self.git(hub, url, body)
            else:
                self.reply(*hub.asset(self.host, url.path))
        except Exception:
            hub.faults.append(f"{self.command} {self.path}: {traceback.format_exc()}")
            self.reply(500, b"")

    do_GET = do_POST = do_DELETE = serve

    def api(self, hub, url, body):
        described, query = description.operation(self.command, url.path), dict(parse_qsl(url.query))
        assert (self.host == "uploads.github.com") == ("servers" in described)
        description.check_request(described, query, self.headers["Content-Type"] or "", body)
        user = self.headers["Authorization"].split()[1].removeprefix("token-of-")
        if trouble := hub.trouble(self.command, url.path, after=False):
            return trouble
        status, given, headers = hub.answer(described["operationId"], url.path, user, query, body)
        reply = description.completed_reply(described, status, given)
        return hub.trouble(self.command, url.path, after=True) or (status, reply, headers)

    def git(self, hub, url, body):
        name, is_push = url.path[1:].partition(".git/")[0], "git-receive-pack" in self.path
        user = hub.basic_user(self.headers["Authorization"])
        if not hub.is_ready(name):
            return self.reply(404, b"")
        if is_push and not hub.may_push(user, name):
            return self.reply(
                403 if user else 401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'}
            )
        asked = {
            "GIT_PROJECT_ROOT": str(hub.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": user or "",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | asked, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        if is_push and self.command == "POST":
            hub.pushed()
        return self.reply(int(headers.pop("Status", "200")[:3]), content, headers)

    def log_message(self, *_):
        pass


def start(hub, monkeypatch):
    """Has gh, git and urllib trust the proxy, and send everything to it."""
    trusted = certificate(hub.folder / "hosts.pem", *HOSTS)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.hub, server.tls = hub, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(trusted)
    server.handle_error = lambda *_: None
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name in ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
    for name in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(name, str(trusted))
    # Or each call of gh would read all the system's certificates.
    monkeypatch.setenv("SSL_CERT_DIR", str(hub.folder / "none"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return server
