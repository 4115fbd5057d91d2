"""What a device raises."""

from typing import Any, NoReturn

from ferrule import _stored

__all__ = ["CudaAPIError", "CudaDriverError", "CudaSupportError"]


class CudaSupportError(ImportError):
    """There is no GPU to use, or a part of the CUDA toolkit is missing."""


class CudaDriverError(Exception):
    """The base of the errors that a device reports."""


class CudaAPIError(CudaDriverError):
    """A call failed. `code` is the driver's CUresult."""

    def __init__(self, code: int, msg: str) -> None:
        super().__init__(code, msg)
        self.code, self.msg = code, msg

    def __str__(self) -> str:
        return f"[{self.code}] {self.msg}"


class OutOfMemoryError(CudaAPIError, MemoryError):
    """The device has too little free memory."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _stored.call(OutOfMemoryError, *self.args)


_OUT_OF_MEMORY = 2


def raise_for_status(code: int, call: str, name: str, meaning: str, log: bytes) -> NoReturn:
    kind = OutOfMemoryError if code == _OUT_OF_MEMORY else CudaAPIError
    details = log.decode(errors="replace")
    raise kind(code, f"Call to {call} results in {name}: {meaning}\n{details}".rstrip())
