"""Prints what the sanitizers' logs in a folder hold against Ferrule, and fails if there is any.

Every error counts. A leak counts if nothing points to the block and Ferrule's module asked for it,
which includes the LLVM inside. CPython, NumPy and the drivers leave blocks of their own at exit.
"""

import re
import subprocess
import sys
from pathlib import Path

_FRAME = re.compile(r"^ *#\d+ \S+ +\((\S+)\+(0x[0-9a-f]+)\).*$", re.MULTILINE)
_OUTER_FRAME = re.compile(r"^ *#([2-9]\d|\d{3,}) .*\n", re.MULTILINE)
_ERROR = re.compile(r"ERROR: (?!LeakSanitizer: detected)|runtime error:|CHECK failed|fatal error")
_OURS = re.compile(r"/(_core\.[^/]*|libscarcity)\.so$")


def is_our_leak(paragraph):
    modules = [module for module, _ in _FRAME.findall(paragraph)]
    callers = [module for module in modules if "libclang_rt" not in module]
    return paragraph.startswith("Direct leak") and any(map(_OURS.search, callers[:1]))


def findings(log):
    return [log] if _ERROR.search(log) else list(filter(is_our_leak, log.split("\n\n")))


def findings_in(folder):
    logs = [log.read_text(errors="replace") for log in sorted(folder.iterdir())]
    return [finding for log in logs for finding in findings(log)]


def with_names(text):
    text = _OUTER_FRAME.sub("", text)
    places = "".join(f'"{module}" {offset}\n' for module, offset in _FRAME.findall(text))
    command = ["llvm-symbolizer-22", "--pretty-print", "--no-inlines", "--basenames"]
    answer = subprocess.run(command, input=places, capture_output=True, text=True, check=True)
    names = iter(filter(None, answer.stdout.splitlines()))
    return _FRAME.sub(lambda _: f"    {next(names)}", text)


if __name__ == "__main__":
    found = findings_in(Path(sys.argv[1]))
    if found:
        sys.exit(with_names("\n\n".join(found)))
    print("sanitizers: no errors and no leaks")
