"""Confining a bot that nobody trusts. docs/reference/sandbox.md says what is guaranteed.

`bubblewrap.Sandbox` holds the limits and makes the command. `installed` says what the bot sees of the
machine, `system_calls` what it may call, and `watchdog` enforces the limits that the kernel cannot.
"""
