"""A pytest plugin that writes each test's outcome to the file named by ECOSYSTEM_OUTCOMES."""

import json
import os
from typing import Any


def _record(report: Any) -> None:
    with open(os.environ["ECOSYSTEM_OUTCOMES"], "a") as file:
        print(json.dumps([report.nodeid, report.outcome]), file=file)


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _record(report)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when == "call" or not report.passed:
        _record(report)
