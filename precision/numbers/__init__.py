"""Number types, and the tracer and compiler that run them. Nothing here knows of triangles."""

# The modules that other packages may import.
EXPORTED = """
    binary calls enclosures.ball enclosures.elementary enclosures.pair enclosures.rough formats functions
    irrational integers literal names operations primitives scalar scope targets value wide wire
"""
