"""Whether a bot keeps to the protocol: `arena check`, and the check of an upload.

`steps` has both, and plays them through the `harness`, which seats the bot at a real lobby.
"""
