"""Tracing a formula into a graph of operations, and everything that consumes one."""
