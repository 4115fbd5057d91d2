"""Compiled classes."""

from ferrule.experimental._jitclass import jitclass

__all__ = ["jitclass"]
