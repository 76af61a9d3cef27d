import pandas as pd
import pytest
from hypothesis import given, strategies

import jouletune
from jouletune.document import Facts, Lead, Lines, Notes, Table, as_html, as_markdown, as_text, shortened
from jouletune.reporting.listings import published_document

HOSTILE = "<b>a|b</b>\x1b[2J\nnext"


def test_text_aligns_names_left_and_numbers_right_and_reads_no_cell_as_a_number():
    table = Table("Costs", ["name", "energy"], [["007", "1.50"], ["x", "1e3"]])
    assert as_text([Lead("Done."), table]).splitlines() == [
        "Done.",
        "",
        "Costs",
        "  name  energy",
        "  007     1.50",
        "  x        1e3",
    ]


@pytest.mark.parametrize("render", [as_text, as_markdown, as_html])
def test_empty_blocks_leave_nothing(render):
    assert render([Table("Costs", ["name"], []), Facts([]), Lines([]), Notes([])]) == ""


@pytest.mark.parametrize(
    "block",
    [
        Lead(HOSTILE),
        Facts([("a", HOSTILE)]),
        Table("", ["a"], [[HOSTILE]]),
        Lines([HOSTILE]),
        Notes([HOSTILE]),
    ],
)
def test_a_users_name_stays_text(block):
    assert "<b>a|b</b> [2J next" in as_text([block])
    assert "&lt;b&gt;a\\|b&lt;/b&gt; \\[2J next" in as_markdown([block])
    assert "&lt;b&gt;a|b&lt;/b&gt; [2J next" in as_html([block])


def test_a_long_table_says_what_it_leaves_out():
    title, rows = shortened("Windows", range(1000))
    assert "the first 40 of 1,000" in title and list(rows) == list(range(40))


def test_a_table_without_security_levels_is_told_nothing_of_security_or_keys():
    table = pd.DataFrame(
        {"variant": name, "supply_v": 3.0, "frequency_hz": hz, "duration_s": 1e5 / hz, "energy_j": energy}
        for name, energy in (("bitwise", 2e-4), ("table", 1e-4))
        for hz in (1e6, 2e6, 4e6, 8e6)
    )
    answer = jouletune.solve(table)
    assert "Variant  Supply" in str(answer) and "bitwise" in answer.markdown()
    for text in (str(answer), str(jouletune.fit(table))):
        assert "security" not in text.lower() and " key" not in text


def test_a_wide_table_wraps_its_longest_text():
    table = Table("", ["name", "meaning", "cycles"], [["a", "one two three four five six seven", "1,000"]], 2)
    assert as_text([table], 44).splitlines()[1:] == [
        "a     one two three four five six   1,000",
        "      seven",
    ]


def test_a_wide_table_says_once_what_all_rows_share_and_keeps_the_rest_aligned():
    rows = [["fast", "secp160r1, 80 bits", "810 uJ"], ["slow", "secp160r1, 80 bits", "5.01 mJ"]]
    assert as_text([Table("", ["name", "security", "energy"], rows, 2)], 30).splitlines()[-3:] == [
        "name   energy",
        "fast   810 uJ",
        "slow  5.01 mJ",
    ]


def test_a_long_name_stands_above_its_row_and_is_not_broken():
    name = "secp160r1-mpy32-tuned:mcu=msp430fr5994"
    rows = [[name, "16 MHz", "56 uJ"], [name, "8 MHz", "61.5 uJ"]]
    assert as_text([Table("", ["variant", "clock", "energy"], rows)], 44).splitlines() == [
        "variant",
        "   clock   energy",
        name,
        "  16 MHz    56 uJ",
        "   8 MHz  61.5 uJ",
    ]


def test_facts_and_notes_wrap_and_a_number_keeps_its_unit():
    blocks = [Facts([("At most", "in all no more than about 961.9 uJ")]), Notes(["a word " * 6])]
    assert as_text(blocks, 43).splitlines() == [
        "  At most  in all no more than about",
        "           961.9 uJ",
        "",
        "Note: a word a word a word a word a word a",
        "  word",
    ]


WORDS = strategies.text("ab1", min_size=1, max_size=12)
CELLS = strategies.lists(WORDS, max_size=4).map(" ".join)


@given(strategies.data(), strategies.integers(1, 9), strategies.integers(40, 100))
def test_any_table_fits_and_loses_no_word(data, columns, width):
    row = strategies.lists(CELLS, min_size=columns, max_size=columns)
    headings, *rows = data.draw(strategies.lists(row, min_size=2, max_size=5))
    text = as_text([Table("Title", headings, rows, data.draw(strategies.integers(0, columns)))], width)
    assert max(map(len, text.splitlines())) <= width
    assert {word for row in rows for cell in row for word in cell.split()} <= set(text.split())


def test_the_published_table_fits_80_columns_and_keeps_each_cell_whole():
    table, _ = published_document(jouletune.published())
    text = as_text([table], 80)
    assert max(map(len, text.splitlines())) <= 80
    assert all(cell in text for row in table.rows for cell in row[1:])
