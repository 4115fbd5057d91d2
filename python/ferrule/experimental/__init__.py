"""Compiled classes."""

from ferrule._public import publish as _publish
from ferrule.experimental._jitclass import jitclass

__all__ = ["jitclass"]

_publish(globals())
