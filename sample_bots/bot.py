#!/usr/bin/env python3
"""A Liar's Dice bot. Edit choose().

A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
protocol.md has the rest.

With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
[MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.
"""

from __future__ import annotations

import os
import socket
import sys
import time
from contextlib import suppress
from typing import TextIO

NAME = "sample-python"
# When the arena starts this bot, it plays so many matches at once, which halves the wait for a result.
# All their clocks run together, so make it 1 if choose() takes 50 ms or more, or remembers anything.
TABLES = 16

joined = False  # The server has let us in, and has not sent us away.


def choose(turn: dict[str, str]) -> str:
    """Return a move. A turn is like {"dice": "1,3,3", "bid": "2x4", "can": "bid,raise,liar"}."""
    can = turn["can"].split(",")
    if "bid" not in can:  # A sum round, the common-hand game, or no higher bid is left.
        enough = "raise" not in can or turn["history"].count(":") >= 3
        return "LIAR" if enough and "liar" in can else "RAISE"

    dice = [int(die) for die in turn["dice"].split(",")]
    unseen = sum(int(count) for count in turn["counts"].split(",")) - len(dice)

    def margin(quantity: int, face: int) -> int:
        """How many more of this face we expect than were bid, in sixths of a die."""
        matching = {face, 1} if turn["wild"] == "yes" else {face}
        held = sum(die in matching for die in dice)
        return 6 * (held - quantity) + unseen * len(matching)

    if "liar" in can and margin(*map(int, turn["bid"].split("x"))) < -3:
        return "LIAR"
    bids = [(int(low), face) for face, low in enumerate(turn["min"].split(","), 1) if low != "-"]
    quantity, face = max(bids, key=lambda bid: margin(*bid))
    return f"BID {quantity} {face}"


def play(reader: TextIO, writer: TextIO, opening: str, remote: bool = False) -> None:
    """Send the opening lines, then answer each turn until the arena is done with us."""
    global joined
    writer.write(opening)
    writer.flush()
    for line in reader:
        verb, *pairs = line.partition(" #")[0].split() or [""]
        if verb == "TURN":
            turn = dict(pair.partition("=")[::2] for pair in pairs)
            writer.write(f"{choose(turn)} id={turn['id']}\n")
            writer.flush()
        if verb in ("ERROR", "BYE") or (verb == "WELCOME" and remote):
            sys.stderr.write(line)
        if verb == "WELCOME":
            joined = True
        if verb in ("DONE", "BYE"):
            joined = joined and "code=shutdown" in pairs
            return


def visit(host: str, port: str, opening: str) -> None:
    """Play over one TCP connection."""
    try:
        connection = socket.create_connection((host, int(port)))
    except (OSError, ValueError) as error:
        if joined:
            return
        sys.exit(f"cannot connect to {host}:{port}: {error}")
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    reader = connection.makefile("r", encoding="utf-8")
    writer = connection.makefile("w", encoding="utf-8")
    with suppress(ConnectionError, TimeoutError), connection, reader, writer:
        play(reader, writer, opening, remote=True)


def main(args: list[str]) -> None:
    """Play on standard input and output, or over TCP if given an address."""
    if not args:
        play(sys.stdin, sys.stdout, f"HELLO {NAME} tables={TABLES}\nPLAY\n")
        return
    if len(args) < 2:
        sys.exit("arguments: HOST PORT [NAME] [POOL] [MATCHES]")
    host, port, name, pool, matches = [*args, "", "", ""][:5]
    secret = os.environ.get("ARENA_SECRET")
    hello = f"HELLO {name or NAME}" + (f" secret={secret}" if secret else "")
    queue = f"PLAY {pool}" + (f" matches={matches}" if matches else "")
    while True:
        visit(host, port, f"{hello}\n{queue}\n")
        if matches or not joined:
            return
        sys.stderr.write("the server is away; trying again\n")
        time.sleep(2)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(sys.argv[1:])
