"""The steps from a file to a typed table: bytes, cells, the header row, then each column's kind."""
