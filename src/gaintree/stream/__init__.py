"""Tables larger than memory, read in chunks on one machine or on a Dask cluster.

`sources/` turns files and frames into a `table/` of chunks. The files here grow and prune a tree by
`passes/` over that table, whose tasks are run by one of the `runners/`.
"""
