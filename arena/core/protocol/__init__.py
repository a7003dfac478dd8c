"""The lines of protocol.md. No other package spells or splits one.

`framing` cuts bytes into lines, and `stdout` picks them out of a bot's other output. `lines` splits one into
words. `messages` has the server's lines as types, `requests` and `moves` have the client's, and `play`
spells the most frequent from caches.
"""
