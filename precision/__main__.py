"""`python -m precision` is the `precision` command."""

from precision.cli import main

if __name__ == "__main__":
    main()
