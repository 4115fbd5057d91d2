"""Containers that Python and compiled code share."""

from ferrule.typed.typeddict import Dict

__all__ = ["Dict"]
