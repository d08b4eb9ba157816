"""`python -m gaintree`, for when the `gaintree` command is not on the path."""

from gaintree.cli import main

if __name__ == "__main__":
    main()
