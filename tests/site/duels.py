"""Two clients at one table of a real server, moved by the test."""


class Duel:
    def __init__(self, served, pool, names="ab"):
        wires = [served.connect(f"HELLO {pool}-{name}\nPLAY {pool} matches=1") for name in names]
        self._seats = {wire.until("MATCH").keys["seat"]: wire for wire in wires}
        self.rounds = [wire.until("ROUND").keys for wire in wires]
        self.match = self.rounds[0]["match"]
        self._turn = self.rounds[0]["opener"]

    def play(self, move):
        """The seat on turn makes this move, which must not end the round or keep the turn."""
        self._move(move)
        self._turn = "1" if self._turn == "0" else "0"

    def call(self):
        return self._move("LIAR").until("REVEAL").keys

    def resign(self):
        return self._seats["0"].send("RESIGN").until("END").keys

    def _move(self, move):
        wire = self._seats[self._turn]
        wire.send(f"{move} id={wire.until('TURN').keys['id']}").until("MOVE")
        return wire
