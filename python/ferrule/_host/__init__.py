"""Answers to the questions that the extension asks while it types values and functions.

The extension calls these names, with `FR_ASK_HOST`.
"""

from ferrule import _core
from ferrule._host.calls import (
    has_method,
    resolve_adapter,
    resolve_attribute,
    resolve_builtin,
    resolve_method,
    resolve_object,
    resolve_offloaded,
)
from ferrule._host.failures import (
    blame_argument,
    check_result,
    explain,
    raise_diagnostic,
    refuse,
    refuse_keyword_collector,
    refuse_signature,
)
from ferrule._host.values import addresses_of, attribute, classify, dict_class, item_of_array


def is_instance(value: _core.NativeType, classes: _core.NativeType) -> bool:
    from ferrule._host.classes import is_instance

    return is_instance(value, classes)
