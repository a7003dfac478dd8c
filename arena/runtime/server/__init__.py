"""Drives a lobby over any Trio stream, and keeps its time.

`server.Server` serves each connection through a `link`, and dates its input by the `clock`. `tcp` listens,
with or without `tls`. `new_match` draws a match's id and seed.
"""
