import re

from arena.ladder.submissions.stderr_log import StderrLog


def match(name):
    return b"END match=before\nMATCH match=%s players=ann@1,bob@1\n" % name


def undated(text):
    return re.sub(r"--- \S+Z ", "--- ", text).splitlines()


def test_stderr_and_the_servers_errors_are_filed_under_their_match():
    log = StderrLog()
    log.stderr(b"loading\n")
    log.tap(">", match(b"quiet"))
    log.tap(">", match(b"loud"))
    log.tap("<", match(b"forged"))
    log.stderr(b"one \xff\n")
    assert undated(log.take()) == [
        "--- starting",
        "loading",
        "--- match loud of ann@1,bob@1",
        "one \ufffd",
    ]
    log.tap(">", b"ERROR code=late\n")
    assert log.take() == "(the server said: ERROR code=late)"
    assert not log.take()


def test_a_flood_is_slowed_and_only_its_end_is_kept():
    log = StderrLog()
    pauses = [log.stderr(b"x" * 65536) for _ in range(3000)]
    log.stderr(b"the end")
    assert (pauses[0], pauses[-1] > 0) == (0, True)
    assert len(text := log.take()) < 9000
    assert text.endswith("the end")
