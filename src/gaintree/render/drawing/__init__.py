"""The parts of a picture: what to show, how large it is, where it goes, and its SVG and PNG."""
