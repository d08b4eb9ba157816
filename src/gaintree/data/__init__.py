"""In-memory tables, of any library, into the encoded columns that the kernels take."""
