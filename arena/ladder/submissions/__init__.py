"""Bots that are handed in: their versions, their private logs, and building and playing them."""
