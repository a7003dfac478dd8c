"""Running a prepared program.

`bot.run_bot` is the one way to run a bot, and `outcome.Outcome` says how that ended. `process.start` is
beneath it, and also runs builds.
"""
