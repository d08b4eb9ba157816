"""Tables on disk. `formats` gives a file's cells, `columns` types them, and `data` then encodes them."""
