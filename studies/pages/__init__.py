"""The report of each study: `pages/<name>.py` draws the tables that `<name>.py` stored."""
