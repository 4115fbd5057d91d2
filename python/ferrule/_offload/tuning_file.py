"""The file that keeps what `tune` has found."""

import json
import os
import warnings
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

from ferrule._compiler.template import heading
from ferrule.errors import NumbaWarning

if TYPE_CHECKING:
    from ferrule._offload.dispatcher import Offloaded

FORMAT = 1

Sizes = dict[str, int]


def path() -> Path:
    if chosen := os.environ.get("FERRULE_TUNING_FILE"):
        return Path(chosen)
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Path(home, "ferrule", "tuning.json")


def _key(function: FunctionType, made: "Offloaded") -> str:
    """Name the device by its model, since another machine numbers its devices another way."""
    kind = str(made.device).partition(":")[0]
    where = f"{', '.join(made.resident)} on {kind} {made.device.name}"
    return f"{function.__module__}.{heading(function, made.params)} with {where}"


def _is_sizes(sizes: Any) -> bool:
    return isinstance(sizes, dict) and all(
        type(value) is int and -(2**63) <= value < 2**63 for value in sizes.values()
    )


def read() -> dict[str, Sizes]:
    """Give the sizes by function. Raises ValueError, with the reason, if the file cannot be used."""
    file = path()
    try:
        content = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ValueError(f"the tuning file {file} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the tuning file {file} is damaged: {error}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if type(version) is int and version > FORMAT:
        raise ValueError(
            f"the tuning file {file} has format {version}, and this Ferrule reads format {FORMAT}"
        )
    if version != FORMAT or not isinstance(content.get("functions"), dict):
        needs = f'"format": {FORMAT} and an object named "functions"'
        raise ValueError(f"the tuning file {file} is damaged: it needs {needs}")
    for name, sizes in content["functions"].items():
        if not _is_sizes(sizes):
            raise ValueError(f"the tuning file {file} is damaged: {name!r} needs whole numbers")
    return content["functions"]


def load(function: FunctionType, made: "Offloaded") -> Sizes:
    try:
        return read().get(_key(function, made), {})
    except ValueError as error:
        warnings.warn(NumbaWarning(f"{error}; default sizes are used"), stacklevel=5)
        return {}


def save(function: FunctionType, made: "Offloaded", sizes: Sizes) -> Path:
    """Keep every other function's sizes, whichever process is saving them."""
    import fcntl

    file = path().resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    folder, draft = os.open(file.parent, os.O_RDONLY), file.with_name(f".{file.name}.new")
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        functions = read() | {_key(function, made): sizes}
        draft.write_text(json.dumps({"format": FORMAT, "functions": functions}, indent=2) + "\n")
        draft.replace(file)
    finally:
        os.close(folder)
    return file
