"""Tables larger than memory, read in chunks on one machine or on a Dask cluster."""
