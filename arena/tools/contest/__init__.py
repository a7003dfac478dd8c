"""Matches and tournaments among bots that the command starts.

`run.Run` plays a `contest.Contest` from start to end. It cuts the matches into `batch.Batch`es, which an
executor plays: `local.local_executor` in child processes, or `cluster.cluster_executor` on Dask.
"""
