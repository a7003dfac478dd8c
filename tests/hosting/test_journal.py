import re

from arena.hosting.journal import Journal


def match(name):
    return b"END match=before\nMATCH match=%s players=ann@1,bob@1\n" % name


def undated(text):
    return re.sub(r"--- \S+Z ", "--- ", text).splitlines()


def test_stderr_and_the_servers_errors_are_filed_under_their_match():
    journal = Journal()
    journal.stderr(b"loading\n")
    journal.tap(">", match(b"quiet"))
    journal.tap(">", match(b"loud"))
    journal.tap("<", match(b"forged"))
    journal.stderr(b"one \xff\n")
    assert undated(journal.take()) == [
        "--- starting",
        "loading",
        "--- match loud of ann@1,bob@1",
        "one \ufffd",
    ]
    journal.tap(">", b"ERROR code=late\n")
    assert journal.take() == "(the server said: ERROR code=late)"
    assert not journal.take()


def test_a_flood_is_slowed_and_only_its_end_is_kept():
    journal = Journal()
    pauses = [journal.stderr(b"x" * 65536) for _ in range(3000)]
    journal.stderr(b"the end")
    assert (pauses[0], pauses[-1] > 0) == (0, True)
    assert len(text := journal.take()) < 9000
    assert text.endswith("the end")
