"""The web site: pages, live matches and the JSON API. It runs in a process of its own, and stores nothing.

`app` has the routes, and `serving` runs them. They read the past through `public_index` and the present
through `watcher`, so no hidden name or die can reach a page. Every change is a request to the server.
"""
