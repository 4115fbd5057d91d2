"""What a device raises."""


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
