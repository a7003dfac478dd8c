"""From what a user names or hands in to a `Program` that is ready to start.

`resolving.resolve` reads what the user typed, and `submissions.read_submission` unpacks a folder or an
archive. `main_file` finds its bot, by the table of build files in `toolchains` or else among the `loose`
files. `building.prepare` builds it, and `advice` has the remedies for failures that our terms cause.
"""
