"""Sockets, processes and time: all that it takes to run the core on a machine.

`server` drives a lobby. `programs` finds and builds a bot, `running` runs it, `sandbox` confines it, and
`check` tests it. `children` starts the arena's own processes, which talk over a `channel`, and `cluster`
reaches Dask.
"""
