"""Errors and warnings, under the names that programs written for Numba catch."""

__all__ = [
    "InternalError",
    "LoweringError",
    "NumbaAssertionError",
    "NumbaAttributeError",
    "NumbaDeprecationWarning",
    "NumbaError",
    "NumbaExperimentalFeatureWarning",
    "NumbaIndexError",
    "NumbaInvalidConfigWarning",
    "NumbaKeyError",
    "NumbaNotImplementedError",
    "NumbaParallelSafetyWarning",
    "NumbaPendingDeprecationWarning",
    "NumbaPerformanceWarning",
    "NumbaRuntimeError",
    "NumbaTypeError",
    "NumbaTypeSafetyWarning",
    "NumbaValueError",
    "NumbaWarning",
    "RequireLiteralValue",
    "TypingError",
    "UnsupportedBytecodeError",
    "UnsupportedError",
]


class NumbaError(Exception):
    """The base of every error that compiling raises."""

    @property
    def msg(self) -> str:
        return str(self)


class TypingError(NumbaError):
    """The function cannot be compiled for these argument types."""


class UnsupportedError(NumbaError):
    """The function uses something that is not compiled for any types."""


class InternalError(NumbaError):
    """A fault in the compiler."""


class LoweringError(NumbaError): ...


class NumbaRuntimeError(NumbaError): ...


class RequireLiteralValue(TypingError): ...


class NumbaAssertionError(TypingError): ...


class NumbaAttributeError(TypingError): ...


class NumbaIndexError(TypingError): ...


class NumbaKeyError(TypingError): ...


class NumbaNotImplementedError(TypingError): ...


class NumbaTypeError(TypingError): ...


class NumbaValueError(TypingError): ...


UnsupportedBytecodeError = UnsupportedError


class NumbaWarning(Warning):
    """The base of every warning that compiling gives."""


class NumbaPerformanceWarning(NumbaWarning):
    """The code is right, but slower than its author probably expects."""


class NumbaInvalidConfigWarning(NumbaWarning):
    """A setting in the environment cannot be used."""


class NumbaDeprecationWarning(NumbaWarning, DeprecationWarning): ...


class NumbaPendingDeprecationWarning(NumbaWarning, PendingDeprecationWarning): ...


class NumbaExperimentalFeatureWarning(NumbaWarning): ...


class NumbaParallelSafetyWarning(NumbaWarning): ...


class NumbaTypeSafetyWarning(NumbaWarning): ...
