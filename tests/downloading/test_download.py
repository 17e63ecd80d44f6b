"""`download`, from a server of our own on loopback."""

import gzip
import hashlib
import io
import random
import shutil
import stat
import tarfile
import zipfile

import pytest
import yaml

from spatialboard import limits
from tests.boards import add_task, new_board, snapshot
from tests.commands import run
from tests.run.lab import git, under_git

FILES = {f"images/{name}.jpg": random.Random(name).randbytes(5000) for name in ("a", "b", "é")}
TASK = "benchmarks/quiz/which"


def add_quiz(root, name, files=FILES):
    items = [
        {"id": str(at), "split": "test", "images": [file], "options": ["A", "B"]}
        for at, file in enumerate(files)
    ]
    add_task(root, name, items, [{"id": i["id"], "answer": "A"} for i in items], kind="choice")


@pytest.fixture
def board(tmp_path):
    add_quiz(root := new_board(tmp_path / "board"), "quiz/which")
    return under_git(root)


def zipped(files, prefix="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(prefix + name if isinstance(name, str) else name, content)
    return out.getvalue()


def tarred(files, prefix="", mode="w:gz"):
    """A value is a file's bytes, or the fields of an entry of another type."""
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry, data = tarfile.TarInfo(prefix + name), b""
            if isinstance(content, dict):
                for field in content.items():
                    setattr(entry, *field)
            else:
                entry.size, data = len(content), content
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def list_inputs(board, *entries):
    path = board / "benchmarks/quiz/benchmark.yml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"inputs": list(entries)}))
    git(board, "commit", "--allow-empty", "-qam", "List the inputs")


def offer(board, server, data, name="/in.zip", **fields):
    server.files[name] = data
    entry = {"url": server.url + name, "sha256": hashlib.sha256(data).hexdigest()}
    list_inputs(board, entry | fields)


def download(board, *options, expect=0):
    return run("download", "quiz/which", *options, board=board, expect=expect).err


def unpacked(board, task=TASK):
    return {k: v for k, v in snapshot(board / task).items() if k != "items.jsonl"}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("/in.zip", zipped(FILES)),
        ("/in.zip", zipped(FILES, "release-1.0/")),
        ("/in.zip", zipped({name.replace("/", "\\"): data for name, data in FILES.items()})),
        ("/mac.zip", zipped({k.replace("é", "e\u0301"): v for k, v in FILES.items()})),
        ("/mac.zip", zipped(FILES | {"__MACOSX/images/._a.jpg": b"", ".DS_Store": b""})),
        ("/in.tar", tarred(FILES, "./", "w")),
        ("/in.tgz", tarred(FILES, "quiz/which/")),
        ("/in.tar.xz", tarred(FILES, mode="w:xz")),
        ("/record/7/content", tarred(FILES, mode="w:bz2")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_land_where_items_finds_them_unseen_by_git_and_only_once(board, server, name, data):
    offer(board, server, data, name)
    assert "spatialboard download quiz/which" in run("items", "quiz/which", board=board).err
    assert "(100 %)" in download(board)
    assert unpacked(board) == FILES
    assert run("items", "quiz/which", board=board).err == ""
    assert git(board, "status", "--porcelain") == ""
    run("check", board=board)
    before = snapshot(board)
    assert data not in before.values()
    assert "has its 3 input files" in download(board)
    assert (snapshot(board), len(server.requests)) == (before, 1)


def test_many_loose_files_take_few_patterns(board, server):
    files = {f"{at}.jpg": b"x" for at in range(300)}
    add_quiz(board, "quiz/which", files)
    offer(board, server, zipped(files))
    download(board)
    assert git(board, "status", "--porcelain") == ""
    assert (board / ".git/info/exclude").read_text().count(".jpg") == 1


def test_a_broken_download_goes_on_where_it_stopped_also_behind_a_redirect(board, server):
    offer(board, server, data := zipped(FILES))
    server.files = {"/in.zip": (302, {"Location": "/cdn"}), "/cdn": data}
    server.cuts = [4000, 1000, 0, 0]
    assert "go on from 4.9 KiB" in download(board, expect=1)
    assert unpacked(board) == {}
    download(board)
    ranges = [asked for path, asked in server.requests if path == "/cdn"]
    assert ranges == [None, "bytes=4000-", *["bytes=5000-"] * 3]
    assert unpacked(board) == FILES


@pytest.mark.parametrize("checked", [True, False])
@pytest.mark.parametrize("lacks", [None, "ranges", "tags", "heeds_if_range"])
@pytest.mark.parametrize("old_size", [1000, 90_000])
def test_parts_of_two_versions_are_never_joined(board, server, checked, lacks, old_size):
    offer(board, server, data := zipped(FILES), **({} if checked else {"sha256": None}))
    if lacks:
        setattr(server, lacks, False)
    server.files["/in.zip"], server.cuts = bytes(old_size), [old_size - 1, 0]
    download(board, expect=1)
    server.files["/in.zip"] = data
    download(board)
    assert unpacked(board) == FILES


@pytest.mark.parametrize("fields", [{}, {"size": 10}])
def test_a_file_that_changed_on_the_server_is_not_unpacked(board, server, fields):
    offer(board, server, zipped(FILES), **fields)
    server.files["/in.zip"] = zipped(FILES | {"more": b""})
    assert "has changed on the server" in download(board, expect=1)
    assert unpacked(board) == {}


def test_a_new_version_replaces_only_what_the_last_one_wrote(board, server):
    offer(board, server, zipped(FILES))
    download(board)
    (board / TASK / "images/a.jpg").write_bytes(b"mine")
    (board / TASK / "notes.txt").write_bytes(b"the board's")
    git(board, "add", ".")
    items = (board / TASK / "items.jsonl").read_bytes()
    strays = ["items.jsonl", "truth.jsonl", "notes.txt", ".git/config", ".gitattributes"]
    offer(board, server, zipped(dict.fromkeys([*FILES, *strays], b"new")))
    assert "Kept 2 files" in download(board)
    expected = dict.fromkeys(FILES, b"new") | {"notes.txt": b"the board's"}
    assert unpacked(board) == expected | {"images/a.jpg": b"mine"}
    assert (board / TASK / "items.jsonl").read_bytes() == items
    (board / TASK / "images/a.jpg").unlink()
    download(board)
    assert unpacked(board) == expected
    offer(board, server, zipped(FILES))
    download(board)
    assert unpacked(board) == expected | FILES


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../out", "images/../../out", "..\\out", "C:/out", "a\nb", None])
def test_a_path_that_leads_out_stops_everything(board, server, tmp_path, pack, name):
    offer(board, server, pack(FILES | {name or str(tmp_path / "out"): b"x"}))
    assert "not a plain path" in download(board, expect=1)
    assert unpacked(board) == {} and not list(tmp_path.rglob("out"))


def test_links_and_devices_are_left_out(board, server, tmp_path):
    odd = {
        "soft": {"type": tarfile.SYMTYPE, "linkname": str(tmp_path)},
        "hard": {"type": tarfile.LNKTYPE, "linkname": "../../../board.yml"},
        "pipe": {"type": tarfile.FIFOTYPE},
    }
    offer(board, server, tarred(odd | FILES | {"soft/out": b"x"}))
    assert "left out 3 links or devices" in download(board)
    assert unpacked(board) == FILES | {"soft/out": b"x"} and not (tmp_path / "out").exists()
    link = zipfile.ZipInfo("zipped-link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    offer(board, server, zipped({link: b"../.."}))
    assert "left out 1 link" in download(board)


def test_nothing_is_written_through_a_link_in_the_folder(board, server, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (board / TASK / "images").symlink_to(tmp_path / "elsewhere")
    offer(board, server, zipped(FILES))
    assert "is a link" in download(board, expect=1)
    assert snapshot(tmp_path / "elsewhere") == {}


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 0x40
    return bytes(changed)


def long_header():
    entry = tarfile.TarInfo("x")
    entry.type, entry.size = tarfile.XHDTYPE, 4 * limits.MIB
    return gzip.compress(entry.tobuf(tarfile.USTAR_FORMAT) + bytes(entry.size))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped(FILES | {"zeros": bytes(9 * limits.MIB)}), "too much for an archive"),
        (tarred(FILES | {"zeros": bytes(9 * limits.MIB)}), "too much for an archive"),
        (zipped({str(at): b"" for at in range(11)}), "over 10 files"),
        (zipped(FILES, method=zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped(FILES | {"images": b""}), "both as a file and as a folder"),
        (long_header(), "is damaged"),
        (zipped(FILES)[:9000], "is damaged"),
        (tarred(FILES)[:9000], "is damaged"),
        (flipped(tarred(FILES), 9000), "is damaged"),
        (flipped(tarred(FILES, mode="w"), 5640), "is damaged"),
        (flipped(zipped(FILES), -3), "is damaged"),
        (b"Not found", "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bombs_and_damage_are_refused_whole(board, server, monkeypatch, data, message):
    monkeypatch.setattr(limits, "ARCHIVE_ANY_GROWTH_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "ARCHIVE_FILES", 10)
    offer(board, server, data)
    assert message in download(board, expect=1)
    assert unpacked(board) == {}


def test_a_full_disk_is_foreseen(board, server, monkeypatch):
    offer(board, server, zipped(FILES))
    usage = shutil.disk_usage(board)._replace(free=2048)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "only 2.0 KiB free" in download(board, expect=1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {"Content-Type": "text/html; charset=utf-8"}), "gives a web page"),
        ((403, {}), "needs a login"),
        ((404, {}), "status 404"),
        ((503, {}), "status 503"),
        ((302, {"Location": "/in.zip"}), "status 302"),
        ((302, {"Location": "file:///no/such.zip"}), "not an https address"),
        ((302, {"Location": "https://["}), "not an https address"),
    ],
)
def test_a_refusal_is_explained_and_a_file_from_a_browser_serves(board, server, reply, message):
    offer(board, server, data := zipped(FILES))
    server.files["/in.zip"] = reply
    assert message in download(board, expect=1)
    (saved := board.parent / "in (1).zip").write_bytes(data[:-1])
    assert "none of the checksums" in download(board, "--from", saved, expect=1)
    saved.write_bytes(data)
    download(board, "--from", saved)
    download(board)
    assert unpacked(board) == FILES and saved.exists()


def test_plain_http_needs_a_checksum(board, server):
    list_inputs(board, {"url": server.url.replace("https", "http") + "/in.zip"})
    assert "only for a file whose SHA-256" in download(board, expect=1)


def test_a_page_is_left_to_a_person(board, server):
    list_inputs(board, {"url": f"{server.url}/form", "licence": "Research only"})
    said = download(board, expect=1)
    assert "lacks 3 of the 3" in said and "/form is a page" in said and "Research only" in said
    (saved := board.parent / "data.tgz").write_bytes(tarred(FILES, "data/"))
    download(board, "--from", saved)
    assert (unpacked(board), server.requests) == (FILES, [])


@pytest.mark.parametrize(
    "task", ["pumpire/image", "uniqa3d/relative-depth", "inconsistency/moved-object"]
)
def test_the_shipped_benchmarks_name_their_pages(tmp_path, server, task):
    said = run("download", task, board=new_board(tmp_path, papers=True), expect=1).err
    assert "is closed" in said and "is a page" in said


def test_one_archive_serves_two_tasks_with_equal_file_names(board, server):
    add_quiz(board, "quiz/other")
    others = dict.fromkeys(FILES, b"other")
    both = {f"all/which/{k}": v for k, v in FILES.items()}
    offer(board, server, data := zipped(both | {f"all/other/{k}": v for k, v in others.items()}))
    download(board)
    run("download", "quiz/other", board=board)
    assert (unpacked(board), unpacked(board, "benchmarks/quiz/other")) == (FILES, others)
    assert len(server.requests) == 1 and data not in snapshot(board).values()


def test_two_folders_that_fit_need_a_choice(board, server):
    data = zipped({f"left/{k}": b"" for k in FILES} | {f"right/{k}": v for k, v in FILES.items()})
    offer(board, server, data)
    assert "several folders: left/, right/" in download(board, expect=1)
    offer(board, server, data, folder="right")
    download(board)
    assert unpacked(board) == FILES


def test_a_single_file_goes_to_another_folder(board, server, tmp_path):
    add_quiz(board, "quiz/which", ["all frames.npz"])
    offer(board, server, data := zipped({"arr_0.npy": b"x"}), "/all%20frames.npz")
    assert "Pass --inputs" in download(board, "--inputs", tmp_path / "disk")
    assert (tmp_path / "disk/all frames.npz").read_bytes() == data and unpacked(board) == {}


def test_another_tasks_entry_is_not_fetched(board, server):
    add_quiz(board, "quiz/other")
    offer(board, server, zipped(FILES), tasks="other")
    assert "spatialboard archive quiz/which" in download(board, expect=1)
    offer(board, server, zipped(FILES), tasks=["whic"])
    assert "Did you mean 'which'" in download(board, expect=1)
    assert server.requests == []


def test_another_tasks_files_of_the_same_names_do_not_pass_for_the_inputs(board, server, tmp_path):
    add_quiz(board, "quiz/other")
    server.files = {"/which.zip": zipped(FILES), "/other.zip": zipped(dict.fromkeys(FILES, b"x"))}
    urls = ({"url": f"{server.url}/{name}.zip", "tasks": [name]} for name in ("which", "other"))
    list_inputs(board, *urls)
    run("download", "quiz/other", "--inputs", disk := tmp_path / "disk", board=board)
    for _ in range(2):
        assert "its own folder" in download(board, "--inputs", disk, expect=1)
    assert {(disk / name).read_bytes() for name in FILES} == {b"x"}
