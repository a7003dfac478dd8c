"""A server on which bots in any language play Liar's Dice.

`arena.bots` and `arena.sim` are the public libraries; every other name is private. A package imports only
from those before it in this order: core, bots, sim, results, runtime, ladder, site, tools, cli. All of them
may use `errors` and `text`.
"""
