"""The game, the protocol and the referee, with no I/O and no clock: time and randomness are handed in.

Each part imports only from those before it: `game`, `protocol`, `narration`, `referee`, `lobby`. Beside them
are the values that other packages share: a match's `record`, a leaderboard's `standing`, the `gate` that
decides what is public, and `times`.
"""
