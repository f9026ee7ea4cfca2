"""The `precision` command. Argument parsing only: each command imports its work when it runs."""
