"""Game theory for one round of a duel: equilibria, best responses, and the shipped strategy."""
