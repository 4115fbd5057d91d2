"""Ferrule's own functions for compiled code, as the interpreter runs them."""
