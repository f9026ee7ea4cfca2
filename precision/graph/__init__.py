"""Tracing a formula into a graph of operations, and everything that consumes one."""

# The modules that other packages may import.
EXPORTED = """
    drivers inexact
    accuracy compiling.cache compiling.schedule derived export.code export.dialects export.fpcore
    following naming nodes program ranges reference.around reference.certified reference.interval
    reference.results reference.simplifying reruns sensitivity source tables tracing wraps
"""
