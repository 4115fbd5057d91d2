"""docs/performance.svg shows the figures of docs/performance.md."""

from xml.etree import ElementTree

import pytest

from bench import chart

TABLE = """
{}               Numba  Ferrule   ratio    Numba  Ferrule   ratio    Numba  Ferrule   ratio
fix3x               900.0      9.0 100.00x     10.0     20.0   0.50x    168.0     76.3   2.20x
geometric mean                      10.00x                     2.00x                     2.16x
"""


def test_the_chart_is_that_of_the_tables():
    drawn = chart.draw(chart.PAGE.read_text())
    assert chart.CHART.read_text() == drawn, "run `python -m bench.chart`"


def test_bars_start_at_one_and_are_logarithmic():
    svg = ElementTree.fromstring(chart.draw("".join(map(TABLE.format, chart.GROUPS))))
    bars = [(float(bar.get("x")), float(bar.get("width"))) for bar in svg.findall("{*}rect")]
    hundred, half, ten, two = bars[:4]
    assert hundred == pytest.approx((ten[0], 2 * ten[1]), abs=0.2)
    assert half == pytest.approx((two[0] - two[1], two[1]), abs=0.2)


def test_a_missing_table_is_named():
    with pytest.raises(ValueError, match="no table of the group 'arrays'"):
        chart.draw(TABLE.format("loops"))
