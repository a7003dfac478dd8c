"""The client's end of the protocol.

`session.Session` signs in, queues and reconnects, with no I/O. `blocking` drives one for a script, and
`remote.Remote` for Trio. `address` reads a server's address.
"""
