"""Where chunks come from: files, Polars lazy frames and Dask frames."""
