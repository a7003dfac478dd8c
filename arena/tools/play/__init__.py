"""`arena play`: a person at the table.

`seat` plays on any server, and `local` starts one at home. `screen` draws what the person sees.
"""
