"""Answers to the questions that the extension asks while it types values and functions.

The extension calls this module's attributes, with `FR_ASK_HOST`. Each is loaded on first use.
"""

from importlib import import_module
from typing import Any

_ANSWERS = {
    "values": "addresses_of attribute classify dict_class item_of_array",
    "calls": """has_method resolve_adapter resolve_attribute resolve_builtin resolve_method
    resolve_object resolve_offloaded""",
    "classes": "is_instance",
    "failures": """blame_argument check_result explain raise_diagnostic refuse
    refuse_keyword_collector refuse_signature""",
}


def __getattr__(name: str) -> Any:
    for module, names in _ANSWERS.items():
        if name in names.split():
            globals()[name] = found = getattr(import_module(f"{__name__}.{module}"), name)
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
