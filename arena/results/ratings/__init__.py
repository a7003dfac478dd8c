"""Ranking players by their results. docs/reference/ratings.md gives the methods.

`rank` turns `results` into standings, by the `fit` of the ratings and by the instant `runoff`. A `selection`
says what counts, and `finals` gives a final's places. `sprt` tells whether one bot is better than another,
and `bracket` lays out a knockout.
"""
