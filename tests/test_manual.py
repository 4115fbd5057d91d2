"""Runs the `python` blocks of README.md and docs/*.md.

A page's blocks run in order, in one namespace and a process of their own. A block fenced as
`text output` is what the one before it must print, with `...` standing for anything.
"""

import contextlib
import doctest
import io
import re
import sys
from pathlib import Path
from types import ModuleType

import pytest
from support import run_python

ROOT = Path(__file__).resolve().parent.parent
_BLOCK = re.compile(
    r"^```python\n(.*?)^```\n(?:\s*^```text output\n(.*?)^```$)?", re.MULTILINE | re.DOTALL
)
PAGES = [
    page
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if _BLOCK.search(page.read_text())
]


def run_page(page):
    module = sys.modules["__main__"] = ModuleType("__main__")
    namespace, text = vars(module), page.read_text()
    for number, block in enumerate(_BLOCK.finditer(text), 1):
        source, expected = block.groups()
        script = Path(f"example{number}.py")
        script.write_text(source)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(source, script.name, "exec"), namespace)  # noqa: S102
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        if expected and not doctest.OutputChecker().check_output(
            expected, printed.getvalue(), flags
        ):
            line = text.count("\n", 0, block.start()) + 1
            sys.exit(f"{page.name}:{line} printed\n{printed.getvalue()}instead of\n{expected}")


def run_in_child(page, folder):
    program = "import pathlib, sys, test_manual; test_manual.run_page(pathlib.Path(sys.argv[1]))"
    run_python("-c", program, str(page), cwd=folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    run_in_child(page, tmp_path)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose):
            text = (page.parent / path if path else page).read_text()
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in anchors, f"{page.name}: {path}#{anchor}"


def test_a_wrong_output_fails(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 1\n```\n```python\nprint(x)\n```\n\n```text output\n2\n```\n")
    with pytest.raises(pytest.fail.Exception, match="page.md:4 printed\n1\n"):
        run_in_child(page, tmp_path)
