import gzip
import os

import pytest

from arena.results.log.files import gzipped, pack
from tests.support.logs import RECORDS, day_file, load, text_of


@pytest.fixture
def path(tmp_path):
    path = day_file(tmp_path, 1)
    path.write_bytes(text_of(RECORDS[:3]))
    return path


@pytest.mark.parametrize("killed_before_removing", [False, True])
def test_a_file_is_replaced_by_a_gzip_that_any_tool_reads(path, killed_before_removing):
    if killed_before_removing:
        gzipped(path).write_bytes(gzip.compress(path.read_bytes()))
    pack(path)
    assert list(path.parent.iterdir()) == [gzipped(path)]
    assert gzip.decompress(gzipped(path).read_bytes()) == text_of(RECORDS[:3])


def test_a_full_disk_leaves_only_the_plain_file(path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        pack(path)
    assert list(path.parent.iterdir()) == [path]


def test_another_log_of_the_same_name_is_not_overwritten(path):
    gzipped(path).write_bytes(gzip.compress(text_of(RECORDS[3:])))
    pack(path)
    assert sorted(load(path.parent)[0], key=lambda record: record.match) == RECORDS
