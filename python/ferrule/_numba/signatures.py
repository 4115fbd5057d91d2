"""What extensions take from ``numba.core.typing``."""

from ferrule.types import Signature, Type

__all__ = ["Signature", "register_module", "signature"]


def signature(return_type: Type | None, *args: Type) -> Signature:
    return Signature(return_type, args)


def register_module(module: object) -> None:
    """Nothing is left to do: compiled code can call the functions of any cffi module."""
