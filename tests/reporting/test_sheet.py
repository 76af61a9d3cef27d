from itertools import combinations

import matplotlib
import pandas as pd
import pytest
from matplotlib.figure import Figure

import jouletune
from jouletune.mcu import find_mcu

from ..common import run_json
from ..tuning.synthetic import paper_current, plain_table, saved, sweep_table

ALL, ONE = "energy-sign-all-variants", "energy-sign-secp160r1-mpy32"


@pytest.fixture(scope="module")
def table():
    return sweep_table(keys=(1,))


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.parametrize(("size", "centimetres"), [("column", 8.5), ("two-columns", 17.8), ("slide", 25.4)])
def test_at_each_size_the_parts_lie_on_the_page_and_apart(table, size, centimetres):
    figure = jouletune.plot(table, size=size, energy="2.9 mJ", title="A long $title^ " * 8)[ONE]
    assert figure.get_figwidth() * 2.54 == pytest.approx(centimetres)
    figure.draw_without_rendering()
    boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *figure.texts)]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(axes.bbox.height > 1.2 * figure.dpi for axes in figure.axes)


def test_a_figure_says_that_it_is_simulated_until_that_is_removed(table):
    figure = jouletune.plot(table, title="Mine", caption="My words.")[ALL]
    assert figure.get_suptitle() == "Mine"
    assert "simulated" in figure.get_supxlabel() and figure.get_supxlabel().endswith("My words.")
    figure = jouletune.plot(table, source=False)[ALL]
    assert "simulated" not in figure.get_suptitle() + figure.get_supxlabel()


def test_captions_say_that_the_currents_were_corrected(table):
    chip = find_mcu("msp430f5438a").model_copy(update={"corrected_from": ("readings.csv",)})
    for figure in jouletune.plot(table, mcu=chip, fits=True, published=True).values():
        assert "readings.csv" in figure.get_supxlabel() and "not checked" not in figure.get_supxlabel()


def test_series_choose_and_name_variants_and_supplies_differ_without_colour(table):
    data = pd.concat([table.assign(variant=name) for name in ("a", "b", "c")])
    figure = jouletune.plot(data, series={"A": "First", "c": "Third"})[ALL]
    assert {"First", "Third", "2 V", "2.7 V"} <= set(legend_of(figure)) and "b" not in legend_of(figure)
    lines = {line.get_label().strip(): line for line in figure.axes[0].lines}
    assert lines["2 V"].get_linestyle() != lines["2.7 V"].get_linestyle()
    assert lines["First"].get_marker() != lines["Third"].get_marker()


def test_a_pdf_has_no_type_3_font_and_the_settings_stay(table, tmp_path):
    before = matplotlib.rcParams.copy()
    options = ["--size", "column", "--format", "pdf", "--series", "secp160r1-mpy32", "Ours"]
    run_json("plot", saved(table, tmp_path), "--out", tmp_path / "out", *options)
    content = (tmp_path / "out" / f"{ALL}.pdf").read_bytes()
    assert b"/CIDFontType2" in content and b"/Type3" not in content
    assert matplotlib.rcParams.copy() == before


def test_it_draws_on_the_users_axes_and_nowhere_else(table):
    figure = Figure()
    alone, by_latency, by_clock, untouched = figure.subplots(2, 2, sharey="col").flat
    assert jouletune.plot(table, axes=alone, title="$x^") == {ALL: figure}
    assert list(jouletune.plot(table, axes=[by_latency, by_clock], source=False)) == [ONE]
    assert [text.get_text() for text in alone.texts] == ["simulated"]
    assert (by_latency.get_xlabel(), by_clock.get_xlabel()) == ("Latency", "Clock")
    assert not (by_clock.texts or untouched.lines or figure.texts or figure.legends)
    figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "a4"}, "Choose from: column"),
        ({"axes": "left"}, "1 or 2 matplotlib Axes"),
        ({"axes": Figure().subplots(), "size": "column"}, "Leave out size"),
        ({"series": {"a": "x", "b": "x"}}, "one name"),
        ({"series": {"absent": "x"}}, "no variant 'absent'"),
    ],
)
def test_bad_choices_are_refused(table, options, message):
    with pytest.raises(jouletune.InputError, match=message):
        jouletune.plot(table, **options)


@pytest.mark.long_but("3")
@pytest.mark.parametrize("count", [3, 20])
def test_several_chips_and_a_variant_that_always_failed_fit_a_column(count):
    one = plain_table(paper_current, megahertz=[1, 2, 4]).assign(status="ok", operation="sign")
    data = pd.concat(one.assign(variant=f"v{index}", mcu=f"chip{index % 2}") for index in range(count))
    data = pd.concat([data, one.assign(variant="broken", mcu="chip0", status="brown-out")])
    figures = jouletune.plot(data, size="column")
    assert figures[ALL].render("svg")
    assert {"chip0", "chip1"} <= {
        text.get_text() for text in figures["survey-sign"].axes[0].get_yticklabels()
    }
