import errno
import os

import pytest

from arena.errors import ArenaError, UsageError
from arena.results.log.disk import check_writable, save


@pytest.mark.parametrize("umask", [0o000, 0o022, 0o077])
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_permissions_and_the_link_to_it(tmp_path, mode, umask):
    (file := tmp_path / "private.csv").touch()
    file.chmod(mode)
    (link := tmp_path / "marks.csv").symlink_to(file)
    before = os.umask(umask)
    try:
        save(link, b"new")
    finally:
        os.umask(before)
    assert (link.is_symlink(), file.read_bytes(), file.stat().st_mode & 0o777) == (True, b"new", mode)


def test_a_disk_that_fills_leaves_the_old_file_whole(tmp_path):
    def fill():
        yield b"ne"
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "my marks.csv").write_text("old")
    with pytest.raises(ArenaError, match=r"my marks\.csv: No space left"):
        save(file, fill())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_checking_a_path_leaves_no_file_and_names_a_bad_one_whole(tmp_path):
    check_writable(tmp_path / "marks.csv")
    with pytest.raises(UsageError, match=r"week 3.my marks\.csv: No such file"):
        check_writable(tmp_path / "week 3" / "my marks.csv")
    assert not list(tmp_path.iterdir())
