"""A table as chunks of codes and bins, and the two passes that make it."""
