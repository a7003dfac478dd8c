"""protocol.md says what the server does."""

import re
from hashlib import sha256
from itertools import count
from pathlib import Path

import pytest

from arena.core.game.dice import Draws, commitment
from arena.core.lobby.dialogue import _COMMANDS
from arena.core.lobby.listings import _HELP, LISTINGS
from arena.core.protocol.lines import parse_line
from arena.core.protocol.messages import Message
from arena.core.protocol.moves import MOVE_VERBS
from tests.support.lobby import SEED, pool
from tests.support.sockets import Venue, over_both_transports

ROOT = Path(__file__).parent.parent
TEXT = (ROOT / "protocol.md").read_text(encoding="utf-8")
TRANSCRIPTS = re.findall(r"^```transcript (.*?)\n(.*?)\n```", TEXT, re.DOTALL | re.MULTILINE)
VECTORS = re.findall(r"^\| `(\w+):(\d+):(\d+)` \| (.*?) \| (.*?) \|$", TEXT, re.MULTILINE)


def source(*packages):
    paths = [path for package in packages for path in (ROOT / "arena" / package).rglob("*.py")]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def first_column(heading):
    """The code spans in the first column of the table that follows `heading`."""
    table = TEXT.partition(heading)[2].partition("|---|")[2].partition("\n\n")[0]
    return [span for row in table.splitlines()[1:] for span in re.findall("`(.*?)`", row.split("|")[1])]


async def play_bobs_part(bob, script):
    for line in (parse_line(text[3:]) for text in script):
        if line.verb == "MOVE" and line.keys["seat"] == "1":
            turn = await bob.until("TURN")
            await bob.send(f"{line.keys['action']} {line.keys.get('bid', '')} id={turn.keys['id']}")


async def perform(nursery, arena, script, watching):
    """The transcript as it really goes. A line that fits the script's `…` is given as the script has it."""
    client = alice = await arena.call()
    begun = not script[0].startswith("S: ARENA")
    if begun:
        await alice.send("HELLO alice\nPLAY matches=1")
        await alice.until("QUEUED")

    async def seat_bob():
        nursery.start_soon(play_bobs_part, await arena.call("HELLO bob\nPLAY matches=1"), script)

    if begun:
        await seat_bob()
        await alice.until("TURN" if watching else "MATCH")
    if watching:
        client = await arena.call()
        await client.until("ARENA")
    for at, text in enumerate(script):
        if text.startswith("C: "):
            await client.send(text[3:])
            continue
        heard = await client.line()
        if not re.fullmatch(".*".join(map(re.escape, text[3:].split("…"))), heard):
            return [*script[:at], f"S: {heard}"]
        if heard.startswith("QUEUED"):
            await seat_bob()
    return script


@over_both_transports
@pytest.mark.parametrize(("fence", "script"), TRANSCRIPTS, ids=[fence for fence, _ in TRANSCRIPTS])
async def test_the_server_says_what_the_transcript_says(nursery, transport, fence, script):
    rules, *flags = fence.split()
    arena = Venue(nursery, pool(rules), transport=transport)
    arena.server.clock.now = arena.server.clock.tick = lambda: 0.0  # A slow machine spends no bank time.
    try:
        assert await perform(nursery, arena, script.splitlines(), "watching" in flags) == script.splitlines()
    finally:
        nursery.cancel_scope.cancel()
        arena.close()


def test_no_example_is_left_out():
    assert len(TRANSCRIPTS) * 2 == TEXT.count("```") > 0
    assert len(VECTORS) == len(first_column("Test vectors")) > 0


def words(purpose, round_number, seat):
    for counter in count():
        digest = sha256(f"{SEED}:{purpose}:{round_number}:{seat}:{counter}".encode("ascii")).digest()
        yield from (int.from_bytes(digest[start : start + 4], "big") for start in range(0, 32, 4))


def below(stream, n):
    return next(word for word in stream if word < 2**32 - 2**32 % n) % n


def die(stream, weights):
    draw = below(stream, sum(weights))
    return next(face for face in range(1, 7) if sum(weights[:face]) > draw)


@pytest.mark.parametrize(("purpose", "round_number", "seat", "draw", "result"), VECTORS)
def test_a_vector_follows_from_the_text_and_from_the_engine(purpose, round_number, seat, draw, result):
    stream, engine = words(purpose, round_number, seat), Draws(SEED, purpose, int(round_number), int(seat))
    number, *weights = map(int, re.findall(r"\d+", draw))
    expected = [int(value) for value in result.split(",")]
    if weights:
        assert (
            [die(stream, weights) for _ in range(number)] == engine.roll(number, tuple(weights)) == expected
        )
    else:
        assert [below(stream, number)] == [engine.below(number)] == expected


def test_the_seed_commit_and_first_words_are_as_printed():
    stream = words("cup", 1, 0)
    assert commitment(SEED) == sha256(SEED.encode()).hexdigest()
    for printed in (SEED, commitment(SEED), f"{next(stream):08x} {next(stream):08x}"):
        assert f"`{printed}`" in TEXT


def test_the_table_of_client_verbs_and_help_have_every_verb():
    verbs = {*_COMMANDS, *LISTINGS, *MOVE_VERBS}
    assert {span.split()[0] for span in first_column("## What a client sends")} == verbs
    assert verbs - {"HELP"} <= set(re.findall("[A-Z]+", " ".join(_HELP.values())))


def test_the_tables_of_server_verbs_have_every_verb():
    events = {"ROUND", "MOVE", "SHOW", "REVEAL", "LEFT"}
    sent = {kind.__struct_config__.tag for kind in Message.__subclasses__()} - {None} | events
    listed = {span.split()[0] for span in first_column("## What the server sends")}
    listings = set(
        re.findall(r"^\| `.*?` \| .*?`([A-Z]+) \w+=", TEXT.partition("## Looking")[2], re.MULTILINE)
    )
    assert sent == listed | listings | {"OK", "PONG", "TROUBLE"}


def test_the_tables_of_errors_have_every_code():
    code = source("core", "runtime", "ladder", "tools/contest")
    raised = set(re.findall(r'(?:Refusal|Error)\(\s*"([a-z-]+)"', code))
    listed = {*first_column("| `ERROR code=` | Cause"), *first_column("| `BYE code=` | Cause")}
    assert raised <= listed
    assert [name for name in listed if f'"{name}"' not in code] == []
