"""A bot whose arguments are `EVENT=CODE`: Python to run at `start`, `turn` (before its `reply`) or `end`."""

import os  # noqa: F401
import sys
import time  # noqa: F401

CODE = dict(word.split("=", 1) for word in sys.argv[1:])

exec(CODE.get("start", ""))
print("HELLO habits\nPLAY", flush=True)
for line in sys.stdin:
    verb, *pairs = line.partition(" #")[0].split()
    if verb == "TURN":
        turn = dict(pair.split("=") for pair in pairs)
        move = "LIAR" if "liar" in turn["can"] else "RAISE"
        reply = f"{move} id={turn['id']}"
        exec(CODE.get("turn", ""))
        print(reply, flush=True)
    elif verb in ("DONE", "BYE"):
        break
exec(CODE.get("end", ""))
