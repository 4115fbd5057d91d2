"""The table of layers in docs/architecture.md is true of the includes under src/."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/architecture.md").read_text()
USES = dict(re.findall(r"^\| `src/(\w+)` \|[^|]*\|([^|]*)\|", PAGE, re.MULTILINE))


def included_by(layer):
    text = "".join(file.read_text() for file in (ROOT / "src" / layer).glob("*.[ch]"))
    return set(re.findall(r'^#include "(.*)/', text, re.MULTILINE)) - {layer, "base"}


def test_each_folder_has_a_row():
    assert set(USES) == {file.parent.name for file in ROOT.glob("src/*/*.[ch]")}


@pytest.mark.parametrize("layer", USES)
def test_a_folder_includes_the_earlier_ones_that_it_lists(layer):
    layers = list(USES)
    assert included_by(layer) <= set(layers[: layers.index(layer)])
    if USES[layer].strip() != "all above":
        assert included_by(layer) <= set(re.findall(r"\w+", USES[layer]))
