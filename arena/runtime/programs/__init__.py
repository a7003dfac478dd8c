"""Starting, sandboxing and ending bot processes.

A bot goes through three steps: `resolve` reads what the user typed, `prepare` builds it and checks
that it can run, and `attach` starts it and joins it to the arena, as often as needed.
"""
