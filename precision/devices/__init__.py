"""Real rasterizers."""

# The modules that other packages may import.
EXPORTED = """
    browser.jobs browser.page browser.result capturing.capture describe device dump
    frames.script gpu sources submission table
"""
