"""A data folder's one database: all that a ladder knows besides its log and its uploaded files.

`database` has the tables and the facts, `upgrade` brings older formats up to date, and `reading` opens it for
anybody but its one writer, which is `ladder.store`. `manifest` and `decisions` are the parts that rank a log.
"""
