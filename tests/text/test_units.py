import pytest
from hypothesis import given
from hypothesis import strategies as st

from jouletune import InputError
from jouletune.options import positive_quantity
from jouletune.text.numbers import DecimalMark, split_number
from jouletune.text.spreadsheet import as_text_cell, from_text_cell
from jouletune.units import format_quantity, parse_quantity


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [
        ("2 mJ", "J", 0.002),
        ("167ms", "s", 0.167),
        ("1/8 s", "s", 0.125),
        ("2 min", "s", 120),
        ("8 mhz", "Hz", 8e6),
        ("8\u00a0MHz", "Hz", 8e6),
        ("2700 mV", "V", 2.7),
        ("2,7 V", "V", 2.7),
        (2.7, "V", 2.7),
        ("4.7 µF", "F", 4.7e-6),
        ("1 kΩ", "ohm", 1000),
        ("220 mAh", "C", 792),
        ("0.5 %", "", 0.005),
    ],
)
def test_quantities_read_as_people_write_them(written, unit, value):
    assert parse_quantity(written, unit) == value


@pytest.mark.parametrize(
    "written", ["2 mV", "mJ", "", "nan", "1e999 J", "1/0 J", "2 MJ", "1,500 mJ", "10⁶ J", True, None]
)
def test_what_is_not_plainly_an_energy_is_refused(written):
    with pytest.raises(InputError):
        parse_quantity(written, "J")


@given(st.floats(1e-9, 900), st.sampled_from(["J", "V", "A", "s", "W", "F"]))
def test_what_is_printed_can_be_typed_back(value, unit):
    assert parse_quantity(format_quantity(value, unit), unit) == pytest.approx(value, rel=0.006)


@given(st.text(alphabet="=+-@' a\t"))
def test_a_cell_is_never_a_formula_and_reads_back(text):
    assert not as_text_cell(text).lstrip(" ").startswith(("=", "+", "-", "@", "\t"))
    assert from_text_cell(as_text_cell(text)) == text


@pytest.mark.parametrize(
    ("written", "value"), [("1,5e6", 1.5e6), ("1,500,000", 1.5e6), ("1 500 000", 1.5e6), ("1.500,5", 1500.5)]
)
def test_a_number_is_the_same_in_a_cell_a_quantity_and_a_count(written, value):
    assert split_number(written, DecimalMark(None)) == (value, "")
    assert parse_quantity(written, "Hz") == positive_quantity("cycles", written, None) == value


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.00193, "1.93 mJ"), (0.9996, "1 J"), (-1.5e-5, "-15 uJ"), (0, "0 J"), (2e-20, "20e-21 J")],
)
def test_quantities_are_printed_with_a_prefix(value, text):
    assert format_quantity(value, "J") == text


@pytest.mark.parametrize(
    ("seconds", "digits", "text"),
    [(6120, 2, "100 min"), (365 * 86400, 2, "360 days"), (1234 * 31557600, 3, "1230 years")],
)
def test_a_long_time_is_printed_without_an_exponent(seconds, digits, text):
    assert format_quantity(seconds, "s", digits) == text
