"""Game theory for one round of a duel.

`round` lays a round out as arrays, `equilibrium` solves it, and `best_response` finds what a strategy can
lose. `strategy.advice` plays by the shipped tables, and `scope` says which games they cover.
"""
