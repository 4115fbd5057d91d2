"""The manual's list of functions is the registry's."""

from pathlib import Path

from support import run_python

ROOT = Path(__file__).parents[1]


def test_the_page_is_up_to_date():
    generated = run_python(str(ROOT / "scripts/list-supported"))
    page = (ROOT / "docs/supported.md").read_text().strip()
    assert page == generated, "run: scripts/list-supported > docs/supported.md"
