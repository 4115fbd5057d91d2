"""A pytest plugin that writes each test's outcome to the file named by ECOSYSTEM_OUTCOMES.

The file named by ECOSYSTEM_ONLY holds, in JSON, null or the tests and modules to run. As
arguments, pytest would search a module again for each of them.
"""

import json
import os
from pathlib import Path
from typing import Any


def _record(report: Any) -> None:
    with open(os.environ["ECOSYSTEM_OUTCOMES"], "a") as file:
        print(json.dumps([report.nodeid, report.outcome]), file=file)


def pytest_collection_modifyitems(items: list[Any]) -> None:
    if only := set(json.loads(Path(os.environ["ECOSYSTEM_ONLY"]).read_text()) or ()):
        items[:] = [item for item in items if any(node.nodeid in only for node in item.listchain())]


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _record(report)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" or not report.passed:
        _record(report)
