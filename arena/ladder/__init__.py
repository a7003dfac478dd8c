"""`arena serve`: a lobby with accounts, matchmaking, uploads, finals and a host.

`service` puts the parts together, and `ladder` holds what they share. The site may import only what it sends
to the server or reads of it: `requests`, `admin.actions` and `finals.state`.
"""
