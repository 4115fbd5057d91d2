"""``ferrule cache``, which lists and clears the disk cache."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ferrule import _core
from ferrule._compiler import disk_cache

# An entry, or the draft of one that a process left when it was killed.
_FILE_NAME = re.compile(r"([0-9a-f]{64})\.(entry|.*\.draft)")


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for file in folder.iterdir() if folder.exists() else ():
        if _FILE_NAME.fullmatch(file.name):
            with contextlib.suppress(FileNotFoundError):  # Another process has removed it.
                yield file, file.lstat()


def _label(file: Path) -> str:
    if file.suffix == ".draft":
        return "(unfinished)"
    label = _core.cache_label(bytes(file.parent), bytes.fromhex(file.stem))
    return "(unusable)" if label is None else label if label.isprintable() else ascii(label)


def _entries(count: int) -> str:
    return f"{count} {'entry' if count == 1 else 'entries'}"


def _list(folder: Path) -> None:
    files = sorted(_files(folder), key=lambda each: each[1].st_mtime)
    for file, facts in files:
        last_use = time.strftime("%Y-%m-%d %H:%M", time.localtime(facts.st_mtime))
        print(f"{last_use}  {facts.st_size / 2**10:7.1f} KiB  {_label(file)}")
    used, limit = sum(facts.st_size for _, facts in files) / 2**20, disk_cache.limit() >> 20
    print(f"{_entries(len(files))}, {used:.1f} of {limit} MiB, in {folder}")
    if folder.exists() and (problem := _core.cache_problem(bytes(folder))):
        print(f"Nothing is stored there: {problem}.")


def _clear(folder: Path) -> None:
    files = [file for file, _ in _files(folder)]
    for file in (*files, folder / "usage"):
        file.unlink(missing_ok=True)
    print(f"Removed {_entries(len(files))} from {folder}")


def run(action: str) -> None:
    folder = disk_cache.folder()
    if folder is None:
        sys.exit("ferrule cache: there is no home folder; set FERRULE_CACHE_DIR")
    try:
        (_clear if action == "clear" else _list)(Path(folder))
    except OSError as error:
        sys.exit(f"ferrule cache: {error}")
