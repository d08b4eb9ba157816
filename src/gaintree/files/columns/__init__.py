"""From a column of cells, as people write them, to numbers, dates or levels."""
