"""Users' text, made safe to print."""


def printable(text: object) -> str:
    """With control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
