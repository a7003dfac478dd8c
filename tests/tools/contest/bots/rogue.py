"""A simple, stateless bot with one bad habit: that of its first argument, or else of its file's name."""

import os
import sys
import time

HABIT = sys.argv[1] if sys.argv[1:] else os.path.basename(__file__).removesuffix(".py")  # noqa: PTH119


def choose(turn):
    if HABIT == "crasher" or (HABIT == "flaky" and turn["dice"] == "6"):
        raise ValueError("no dice")
    if HABIT == "dozer" and turn["dice"] == "6":
        time.sleep(600)
    if HABIT == "noisy":
        sys.stderr.write("x" * 1_000_000 + "\n")
    if HABIT == "chatty":
        print("thinking about \x1b[31m" + turn["dice"])
    if HABIT == "cheat":
        return "BID 99 6"
    return "LIAR" if "liar" in turn["can"] and turn["history"].count(":") > 1 else "RAISE"


if HABIT == "stillborn":
    sys.exit("ImportError: no module named luck")
if HABIT == "sluggard":
    time.sleep(1)
print(f"HELLO rogue tables={4 if HABIT == 'juggler' else 1}\nPLAY nowhere matches=1", flush=HABIT != "mute")
for line in sys.stdin:
    verb, *pairs = line.partition(" #")[0].split()
    if verb == "TURN":
        turn = dict(pair.split("=") for pair in pairs)
        print(f"{choose(turn)} id={turn['id']}", flush=HABIT != "hoarder")
    elif verb == "MATCH" and HABIT == "telltale":
        print(dict(os.environ), sys.argv, file=sys.stderr, flush=True)
    elif verb in ("DONE", "BYE"):
        break
