"""Where tasks run, and in how much memory: on the threads of this machine or on a Dask cluster."""
