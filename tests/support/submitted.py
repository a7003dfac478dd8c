"""Versions put straight into a data folder, and their private logs."""

import time
from collections import Counter

from arena.core.lobby.troubles import Troubles
from arena.ladder.admin import actions, control
from arena.ladder.submissions.private_logs import PrivateLogs
from arena.ladder.submissions.versions import Versions
from tests.support.state import database

SHELL_BOT = """
echo HELLO me; echo PLAY
while read -r verb rest; do
    case $verb in
        MATCH) {on_match} ;;
        TURN) id=${{rest#*id=}}; {on_turn}
            case $rest in *liar*) echo LIAR id=${{id%% *}} ;; *) echo RAISE id=${{id%% *}} ;; esac ;;
        DONE) exit ;;
    esac
done
"""


def shell_bot(on_match=":", on_turn=":"):
    """A bot that starts in no time. It calls every bid."""
    return SHELL_BOT.format(on_match=on_match, on_turn=on_turn)


def hand_in(data, account, text, file="bot.sh", pool="duel"):
    """With no check, so that it can be as broken as a test likes. A running server notices."""
    with database(data) as db:
        version = accept(Versions(db), account, text, file, pool)
    if (data / "server.lock").exists():
        control.perform(data, actions.Status(), print)
    return version


def accept(versions, account, text, file="bot.py", pool="duel"):
    versions.enqueue(upload := versions.receive(account, time.time(), file, text.encode()), pool)
    versions.store(upload)
    version = versions.accept(upload, pool, time.time())
    versions.tidy_after(upload, accepted=True)
    return version


def private_log(data, version, kind):
    return PrivateLogs(data, Troubles()).read(version, kind)


def played(server):
    return Counter(name for record in server.records() for name in record.players)


def forfeits(server):
    """How many matches each entry has lost without playing them out."""
    cut_short = (record for record in server.records() if record.reason != "played")
    return Counter(record.players[record.places.index(2)] for record in cut_short)


def troubles(server):
    wire = server.connect()
    wire.ask("STATUS")
    return [line.comment for line in wire.heard if line.verb == "TROUBLE"]
