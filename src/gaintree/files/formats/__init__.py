"""From bytes to a `RawTable`: each format's cells under the names in their header."""
