"""The parts of the one-file report."""
