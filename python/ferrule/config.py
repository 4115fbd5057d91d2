"""Settings. Each is read from FERRULE_<name> in the environment, or else from NUMBA_<name>."""

import os as _os
import warnings as _warnings

from ferrule import _core, errors as _errors


def _read(name: str, minimum: int = 0) -> int | None:
    for variable in (f"FERRULE_{name}", f"NUMBA_{name}"):
        text = _os.environ.get(variable, "").strip()
        if text.isdecimal() and int(text) >= minimum:
            return int(text)
        if text:
            message = f"{variable}={text!r} is ignored: it must be an integer of at least {minimum}"
            _warnings.warn(message, _errors.NumbaInvalidConfigWarning, stacklevel=2)
    return None


#: If true, the decorators give back the function as it is. Read when a function is decorated.
DISABLE_JIT = _read("DISABLE_JIT") or 0

#: Unless None, overrides every function's `boundscheck` option. Read when a function is compiled.
BOUNDSCHECK = _read("BOUNDSCHECK")

#: If not empty, `cache=True` keeps code in a folder within this one. Read when decorating.
CACHE_DIR = _os.environ.get("FERRULE_CACHE_DIR") or _os.environ.get("NUMBA_CACHE_DIR", "")

#: The most that the disk cache may hold, in MiB. Read when a function is compiled.
CACHE_SIZE = _read("CACHE_SIZE", minimum=1) or 512

#: If true, each function's untyped IR is printed when it is compiled.
DUMP_IR = _read("DUMP_IR") or 0

#: If true, each change of a type is printed while a function's types are inferred.
DEBUG_TYPEINFER = _read("DEBUG_TYPEINFER") or 0

#: If true, each function that is compiled is explained on standard error when the program ends.
EXPLAIN = _read("EXPLAIN") or 0

# Leaves out the polls for signals, to measure what they cost. Read when a function is compiled.
_IGNORE_SIGNALS = False

#: If true, a kernel warns when it is configured with too few blocks to fill a GPU.
CUDA_LOW_OCCUPANCY_WARNINGS = int(_read("CUDA_LOW_OCCUPANCY_WARNINGS") != 0)

#: If true, CUDA kernels run on the CPU. Read when a device is first needed.
ENABLE_CUDASIM = _read("ENABLE_CUDASIM") or 0

#: If true, a launch on a GPU warns if it has to copy a host array.
CUDA_WARN_ON_IMPLICIT_COPY = int(_read("CUDA_WARN_ON_IMPLICIT_COPY") != 0)

#: If true, taking another library's array waits for the stream that the array names.
CUDA_ARRAY_INTERFACE_SYNC = int(_read("CUDA_ARRAY_INTERFACE_SYNC") != 0)

#: None, as Numba has them when it compiles for this machine, which Ferrule always does.
CPU_NAME = CPU_FEATURES = None

#: The number of processors that this process may use.
DEFAULT_NUM_THREADS = NUMBA_DEFAULT_NUM_THREADS = len(_os.sched_getaffinity(0))

#: The most threads that parallel code may use. Fixed at import; see `set_num_threads`.
NUM_THREADS = NUMBA_NUM_THREADS = _core.set_max_threads(
    _read("NUM_THREADS", minimum=1) or DEFAULT_NUM_THREADS
)

#: Packages read and set these. There is one pool of threads, so they choose nothing.
THREADING_LAYER = "default"
THREADING_LAYER_PRIORITY = ["workqueue"]
