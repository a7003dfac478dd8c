"""Turn order and places, for the engine and for whoever follows a match by its events."""


class Seating:
    def __init__(self, seats: int) -> None:
        self.places = [0] * seats
        """0 for a seat that is still playing."""
        self.living = seats
        self.after = [*range(1, seats), 0]
        """By seat, who plays next."""

    def unseat(self, seat: int) -> None:
        """The seat takes the lowest open place, and turns pass it by. A `Game` has `leave` for this."""
        self.places[seat] = self.living
        self.living -= 1
        self.after = [self.after[seat] if other == seat else other for other in self.after]
