import errno
import gzip
import os
import shutil
import threading
from datetime import date

import pytest

from arena.core.record import Result
from arena.errors import UsageError
from arena.results.log.files import gzipped
from arena.results.log.write import LogFile, LogFolder, encode, finished_files
from tests.support.logs import RECORDS, load, text_of
from tests.support.mishaps import MISHAPS, logged_ids

DAY = 86_400


def names(data):
    return sorted(path.name for path in (data / "matches").iterdir())


def test_a_record_is_with_the_system_when_append_returns(tmp_path):
    with LogFile(tmp_path / "log") as log:
        assert log.append(RECORDS[0]) == len(encode(RECORDS[0]))
        assert load(log.path) == (RECORDS[:1], [])


def test_after_a_kill_at_any_byte_every_whole_record_loads_once(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    first, torn, after = (Result(v=1, match=m, players=["a", "b"], places=[1, 2]) for m in "xyz")
    line = encode(torn)
    for cut in range(len(line) + 1):
        data = tmp_path / str(cut)
        with LogFolder(data, clock=lambda: 0) as log:
            log.append(first)
        (path,) = log.files_of(date(1970, 1, 1))
        path.write_bytes(path.read_bytes() + line[:cut])
        with LogFolder(data, clock=lambda: 0) as log:
            log.append(after)
        records, warnings = load(data)
        whole = cut >= len(line) - 1
        assert "".join(record.match for record in records) == ("xyz" if whole else "xz")
        assert len(warnings) == (0 if whole or not cut else 1)
        assert path.read_bytes().endswith(b"\n" + encode(after))


class FullDisk:
    def __init__(self, file, room, can_truncate):
        self.file, self.room, self.can_truncate = file, room, can_truncate

    def write(self, data):
        if not self.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = self.file.write(data[: self.room])
        self.room -= written
        return written

    def truncate(self, size):
        if not self.can_truncate:
            raise OSError(errno.ENOSPC, "No space left on device")
        self.file.truncate(size)

    def __getattr__(self, name):
        return getattr(self.file, name)


@pytest.mark.parametrize("can_truncate", [True, False])
@pytest.mark.parametrize("room", [0, 1, 500, len(encode(RECORDS[1])) - 1])
def test_a_retry_after_a_full_disk_leaves_one_whole_copy(tmp_path, room, can_truncate):
    with LogFile(tmp_path / "log") as log:
        log.append(RECORDS[0])
        log._file = disk = FullDisk(log._file, room, can_truncate)
        for _ in range(2):
            with pytest.raises(OSError, match="No space"):
                log.append(RECORDS[1])
        log._file = disk.file
        log.append(RECORDS[1])
    assert log.path.read_bytes() == text_of(RECORDS[:2])


def test_a_gzipped_file_is_not_appended_to(tmp_path):
    with pytest.raises(UsageError, match="gzip it afterwards"):
        LogFile(tmp_path / "log.jsonl.gz")


def test_files_rotate_at_the_size_cap_and_at_midnight(tmp_path):
    times = iter([0, 1, DAY - 1, DAY])
    with LogFolder(tmp_path, max_bytes=len(encode(RECORDS[0])) + 1, clock=lambda: next(times)) as log:
        for record in RECORDS[:4]:
            log.append(record)
    assert names(tmp_path) == ["1970-01-01-001.jsonl", "1970-01-01-002.jsonl", "1970-01-02-001.jsonl"]
    assert b"".join(file.read_bytes() for file in log.files_of(date(1970, 1, 1))) == text_of(RECORDS[:3])
    assert [file.name for file in log.files_of(date.min, date(1970, 1, 2))] == names(tmp_path)
    assert [file.name for file in log.files_of(date(1970, 1, 2), date.max)] == names(tmp_path)[2:]
    assert load(tmp_path) == (RECORDS[:4], [])


def test_the_name_of_a_gzipped_file_is_never_reused(tmp_path):
    with LogFolder(tmp_path, clock=lambda: 0) as log:
        gzipped(log.folder / "1970-01-01-999.jsonl").write_bytes(gzip.compress(encode(RECORDS[0])))
        log.append(RECORDS[1])
    assert names(tmp_path) == ["1970-01-01-1000.jsonl", "1970-01-01-999.jsonl.gz"]
    assert load(tmp_path) == (RECORDS[:2], [])


def test_an_idle_folder_makes_no_file(tmp_path):
    with LogFolder(tmp_path) as log:
        log.sync()
    assert names(tmp_path) == []


def test_the_open_file_is_not_finished_even_when_a_later_one_is_copied_in(tmp_path):
    with LogFolder(tmp_path, clock=lambda: 0) as log:
        log.append(RECORDS[0])
        (log.folder / "1999-01-01-001.jsonl").write_bytes(encode(RECORDS[1]))
        assert finished_files(tmp_path) == []
    assert [path.name for path in finished_files(tmp_path)] == ["1970-01-01-001.jsonl"]


def test_sync_touches_the_disk_only_after_an_append(tmp_path, monkeypatch):
    with LogFile(tmp_path / "log") as log:
        log.append(RECORDS[0])
        log.sync()
        synced = []
        monkeypatch.setattr(os, "fsync", synced.append)
        log.sync()
        assert not synced
        log.append(RECORDS[1])
        log.sync()
        assert len(synced) == 1


def test_another_thread_may_sync_during_rotations(tmp_path):
    results = [Result(match=str(number), players=["a", "b"], places=[1, 2]) for number in range(60)]
    done = threading.Event()
    with LogFolder(tmp_path, max_bytes=100) as log:

        def keep_syncing():
            while not done.wait(0.0001):
                log.sync()

        thread = threading.Thread(target=keep_syncing)
        thread.start()
        for result in results:
            log.append(result)
        done.set()
        thread.join()
    assert [record.match for record in load(tmp_path)[0]] == [result.match for result in results]


BEFALL = {name: MISHAPS[name] for name in ("remove", "gzip", "replace")} | {
    "rename": lambda path: path.rename(path.with_name("kept.jsonl")),
    "remove the matches": lambda path: shutil.rmtree(path.parent),
    "remove the data": lambda path: shutil.rmtree(path.parents[1]),
}


@pytest.mark.parametrize("noticed_by", ["append", "check", "close"])
@pytest.mark.parametrize("mishap", BEFALL)
def test_if_the_open_file_loses_its_name_each_record_is_logged_once(tmp_path, mishap, noticed_by):
    records, told = [Result(match=str(n), players=["a", "b"], places=[1, 2]) for n in range(6)], []
    with LogFolder(data := tmp_path / "data", clock=lambda: 0) as log:
        log.append(records[0])  # By an earlier server.
    with LogFolder(data, rescued=told.append, clock=lambda: 0) as log:
        for record in records[1:5]:
            log.append(record)
        BEFALL[mishap](log.folder / "1970-01-01-001.jsonl")
        if noticed_by == "append":
            log.append(records[5])
        else:
            records.pop()
        if noticed_by == "check":
            log.check()
        assert told or noticed_by == "close"
    assert logged_ids(data)[0] == {record.match: 1 for record in records}
    assert len(told) == 1


@pytest.mark.parametrize("mishap", ["empty", "halve"])
def test_if_the_open_file_is_cut_the_loss_is_told_and_a_new_one_starts(tmp_path, mishap):
    told = []
    with LogFolder(tmp_path, rescued=told.append, clock=lambda: 0) as log:
        log.append(RECORDS[0])
        MISHAPS[mishap](log.folder / "1970-01-01-001.jsonl")
        log.append(RECORDS[1])
    assert (log.folder / "1970-01-01-002.jsonl").read_bytes() == encode(RECORDS[1])
    assert [words.partition("; ")[2] for words in told] == ["some of its matches may be lost"]


def test_a_file_that_was_gzipped_under_its_own_name_is_not_appended_to(tmp_path):
    with LogFolder(tmp_path, clock=lambda: 0) as log:
        (log.folder / "1970-01-01-001.jsonl").write_bytes(gzip.compress(encode(RECORDS[0])))
        log.append(RECORDS[1])
    assert load(tmp_path) == (RECORDS[:2], [])
