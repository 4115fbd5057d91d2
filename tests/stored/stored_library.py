"""What the samples refer to by name."""

import enum

from ferrule import float64, njit, vectorize
from ferrule.experimental import jitclass


class Colour(enum.Enum):
    RED, GREEN = 1, 2


@njit
def triple(x):
    return 3 * x


@vectorize
def halve(x):
    return x / 2


@jitclass({"mass": float64})
class Body:
    def __init__(self, mass):
        self.mass = mass
