"""examples/vlm.py against a stand-in server on loopback."""

import base64
import json
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.error import HTTPError

import pytest

from spatialboard import UserError
from tests.boards import add_task, new_board
from tests.commands import run, table

EXAMPLES = Path(__file__).parents[2] / "examples"


class Reader(BaseHTTPRequestHandler):
    """Answers with the letter that the "image" holds, and fails on its third request."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        image = body["messages"][0]["content"][1]["image_url"]["url"]
        self.server.seen.append(letter := base64.b64decode(image.partition(",")[2]).decode())
        self.send_response(503 if len(self.server.seen) == 3 else 200)
        self.end_headers()
        reply = {"message": {"content": f"A chair hides it. Final answer: {letter}"}}
        self.wfile.write(json.dumps({"choices": [reply]}).encode())

    def log_message(self, *_):
        pass


def test_the_vlm_example_resumes_and_is_scored(tmp_path, monkeypatch):
    items = [
        {"id": n, "split": "test", "options": list("ABCD"), "images": [f"{n}.png"]} for n in "ABCD"
    ]
    truth = [{"id": name, "answer": name} for name in "ABCD"]
    task = add_task(new_board(tmp_path), "quiz/abcd", items, truth, kind="choice", hidden=False)
    for name in "ABCD":
        (task.folder / f"{name}.png").write_text(name)
    with HTTPServer(("127.0.0.1", 0), Reader) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        words = f"vlm.py quiz/abcd --method m --owner ada --model any --url {url}".split()
        monkeypatch.setattr(sys, "argv", [*words, "--board", str(tmp_path)])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        with pytest.raises(HTTPError):
            runpy.run_path(str(EXAMPLES / "vlm.py"))
        with monkeypatch.context() as patch, pytest.raises(UserError, match="another checkpoint"):
            patch.setattr(sys, "argv", [*sys.argv, "--model", "other"])
            runpy.run_path(str(EXAMPLES / "vlm.py"))
        runpy.run_path(str(EXAMPLES / "vlm.py"))
        server.shutdown()
    assert server.seen == list("ABCCD")
    run("score", board=tmp_path)
    assert table(tmp_path, "quiz/abcd")["test", "", "m", "accuracy"]["value"] == 100
