"""`bytes`, `bytearray`, `memoryview` and `array.array` against CPython."""

import array

import numpy as np
import pytest
from support import assert_same, check, check_raises

from ferrule import njit
from ferrule.errors import TypingError

item_at = njit(lambda buffer, i: buffer[i])


@njit
def survey(buffer):
    return len(buffer), bool(buffer), buffer[-1] * 300, list(buffer), sum(buffer)


@pytest.mark.parametrize(
    "buffer",
    [b"a\xff\0", bytearray(b"ab"), array.array("f", [0.1, 2]), memoryview(b"abcde")[::2]],
    ids=lambda buffer: type(buffer).__name__,
)
def test_buffer_is_read(buffer):
    assert_same(survey(buffer), survey.py_func(buffer))
    with pytest.raises(IndexError):
        item_at(buffer, len(buffer))


def test_buffer_is_written_in_place_and_released():
    @njit
    def store(buffer):
        buffer[-1] = 65

    buffer = bytearray(2)
    store(buffer)
    buffer.append(66)
    assert buffer == b"\0AB"
    with pytest.raises(TypingError, match="read-only"):
        store(b"ab")


def test_bytes_are_sliced_compared_and_returned():
    check(njit(lambda b: (b[1:], b[::-2], b[:2] == b"ab", b != b[:1], b"abc" == b)), b"abc\0")
    check(njit(lambda a: a.T.tobytes()), np.arange(6, dtype=np.int16).reshape(2, 3))


def test_frombuffer():
    f = njit(lambda b, count, offset: np.frombuffer(b, np.uint16, count, offset))
    for count, offset in [(-1, 0), (1, 2), (0, 8)]:
        check(f, bytes(range(8)), count, offset)
    for count, offset in [(-1, 1), (5, 0), (0, 9)]:
        check_raises(ValueError, f, bytes(range(8)), count, offset)
    check(njit(lambda a: np.frombuffer(a)), np.arange(4).reshape(2, 2))


def test_frombuffer_shares_memory():
    buffer = bytearray(2)
    njit(lambda b: np.frombuffer(b, np.uint8))(buffer)[1] = 7
    assert buffer == b"\0\7"


def test_a_buffer_is_not_frozen():
    buffer = bytearray(2)
    with pytest.raises(TypingError, match="cannot be frozen"):
        njit(lambda: buffer[0])()
