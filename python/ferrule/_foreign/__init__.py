"""Calls from compiled code to C, and from C to compiled code."""
