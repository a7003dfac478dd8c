"""What the commands for a bot's author do. Their options are in `arena.cli`.

`contest` is `match` and `tournament`, `bridge` is `connect`, `submitting` is `submit` and `my`, `analysis`
is `analyze` on every core, and `compare` replays a match to a bot; `exploit` and `play` are the commands of
those names. They share `interview`, which puts turns to a bot, and `site_client`.
"""
