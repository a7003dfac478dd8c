"""Sign-in, queues, tables and watchers.

A `lobby.Lobby` is handed a `schedule.Schedule`, which says who plays whom, and a function that saves records.
Feed it with `dialogue.receive` and `Lobby.tick`, and send what appears in each `client.Client`'s outbox.
"""
