"""Streams and events."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from ferrule.cuda._device import Device, current

DEFAULT, LEGACY, PER_THREAD = 0, 1, 2


class Stream:
    """A queue of work on a device."""

    def __init__(self, device: Device, handle: int | None = None) -> None:
        self.device = device
        self.handle = device._create_stream(self) if handle is None else handle

    def __repr__(self) -> str:
        return f"<CUDA stream {self.handle or 'by default'} on {self.device}>"

    def __int__(self) -> int:
        return self.handle or LEGACY

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and (self.device, int(self)) == (other.device, int(other))

    def __hash__(self) -> int:
        return int(self)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def synchronize(self) -> None:
        """Wait for the stream's work, and raise what a kernel raised."""
        self.device._wait_for(self)

    def query(self) -> bool:
        """Say whether all of the stream's work is done."""
        return self.device._is_idle(self)

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        yield self
        self.synchronize()


def handle_of(stream: Any, device: Device) -> int:
    """Take a Stream, another library's stream, or any zero for the default stream."""
    if isinstance(stream, Stream):
        if stream.device is not device and stream.handle > PER_THREAD:
            raise ValueError(f"{stream} cannot be used on {device}")
        return stream.handle
    if stream is None or (isinstance(stream, (int, np.integer)) and stream == 0):
        return DEFAULT
    if hasattr(stream, "__cuda_stream__"):
        return operator.index(stream.__cuda_stream__()[1])
    raise TypeError(f"expected a stream, or 0 for the default stream, not {stream!r}")


def stream() -> Stream:
    return Stream(current())


def default_stream() -> Stream:
    return Stream(current(), DEFAULT)


def legacy_default_stream() -> Stream:
    return Stream(current(), LEGACY)


def per_thread_default_stream() -> Stream:
    return Stream(current(), PER_THREAD)


def external_stream(ptr: int) -> Stream:
    """Wrap a stream that another library made, and must keep alive."""
    if not 0 <= operator.index(ptr) < 1 << 64:
        raise ValueError(f"{ptr} is not the address of a stream")
    return Stream(current(), int(ptr))


class Event:
    """A point in a stream's work."""

    def __init__(self, device: Device, timing: bool) -> None:
        self.device, self._is_timed, self._is_recorded = device, timing, False
        self.handle = device._create_event(self, timing)

    def record(self, stream: Any = 0) -> None:
        self.device._record(self.handle, stream)
        self._is_recorded = True

    def query(self) -> bool:
        """Say whether the work before the event is done."""
        return self.device._has_happened(self.handle)

    def synchronize(self) -> None:
        self.device._wait_for_event(self.handle)

    def wait(self, stream: Any = 0) -> None:
        """Make later work on `stream` wait for the event."""
        self.device._follow_event(stream, self.handle)

    def elapsed_time(self, evtend: "Event") -> float:
        return event_elapsed_time(self, evtend)


def event(timing: bool = True) -> Event:
    return Event(current(), bool(timing))


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """Give the milliseconds between two events, waiting for them if need be."""
    for each in (evtstart, evtend):
        if not isinstance(each, Event):
            raise TypeError(f"expected an event, not {type(each).__name__}")
        if not each._is_timed:
            raise ValueError("an event made with timing=False has no time")
        if not each._is_recorded:
            raise ValueError("an event has no time until it is recorded")
        each.synchronize()
    if evtstart.device is not evtend.device:
        raise ValueError("the two events are on different devices")
    return evtstart.device._milliseconds_between(evtstart.handle, evtend.handle)
