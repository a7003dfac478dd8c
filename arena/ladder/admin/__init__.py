"""What a host can do. `actions` lists it, and `control.perform` carries an action out, from any process.

`accounts`, `forgetting`, `results`, `marks`, `submissions` and `server` have the code of each, which is
handed an `Admin`.
"""
