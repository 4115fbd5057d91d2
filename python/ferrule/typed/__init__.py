"""Containers that Python and compiled code share."""

from ferrule.typed.typeddict import Dict
from ferrule.typed.typedlist import List

__all__ = ["Dict", "List"]
