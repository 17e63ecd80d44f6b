import pytest

from spatialboard import atomic


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_new(tmp_path):
    old = tmp_path / "kept"
    atomic.write(old, "old")
    for path in (old, tmp_path / "new" / "folders" / "file"):
        with pytest.raises(KeyboardInterrupt), atomic.replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_equal_content_does_not_touch_the_file(tmp_path):
    path = tmp_path / "file"
    assert atomic.write(path, "same", mode=0o600)
    before = path.stat()
    assert not atomic.write(path, "same")
    assert path.stat().st_ino == before.st_ino and before.st_mode & 0o777 == 0o600
