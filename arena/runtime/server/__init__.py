"""The Trio server, which drives a lobby and keeps its time.

`server.Server` serves each connection over a `link.Link`, `tcp.Acceptor` takes them from a port, and
`new_match.new_spec` gives a match its id and its dice.
"""
