import csv
import io
import shutil
import subprocess

import pandas as pd
import pytest

import jouletune

from ..common import run_cli, run_json
from ..tuning.synthetic import saved

NAMES = ["[a]_b & 5% #1", "*\\input{x}$^~", '=1+1 <b>|"--`', "(Grøstl é 漢 µ þ)"]


def windows(millijoules=(1, 2, 3), **columns):
    rows = {"variant": "a", "operation": "sign", "supply_v": 3.0, "frequency_hz": 8e6, "duration_s": 0.5}
    rows |= {"source": "simulated", "status": "ok", "energy_j": [each / 1e3 for each in millijoules]}
    return pd.DataFrame(rows | columns)


def test_a_cell_is_the_mean_and_spread_without_flagged_rows(tmp_path):
    path = saved(pd.concat([windows(), windows([90], status="clipped")]), tmp_path)
    text = run_cli("table", path).stdout
    for part in ("2.000 ± 1.000 mJ", "500.0 ± 0.0 ms", "4.000 ± 0.000 M", "3 windows at 3 V, 8 MHz"):
        assert part in text
    assert "simulated" in text and "left out (1 in" in text
    (row,) = run_json("table", path)["rows"]
    assert (row["energy_j"], row["energy_sd_j"]) == pytest.approx((2e-3, 1e-3))


@pytest.mark.parametrize(
    ("column", "values"),
    [("source", ("simulated", "measured")), ("board", "AB"), ("task", "xy"), ("image", "pq"), ("mcu", "mn")],
)
def test_unlike_rows_are_not_pooled(column, values):
    data = pd.concat([windows([1], **{column: values[0]}), windows([3], **{column: values[1]})])
    table = jouletune.table(data)
    assert [row.energy_j for row in table.rows] == pytest.approx([1e-3, 3e-3])
    assert "1.000 mJ" in table.markdown() and "3.000 mJ" in table.markdown()


def test_the_setting_is_shared_where_it_can_be_and_never_one_that_failed():
    slow = {"frequency_hz": 1.016e6}
    data = pd.concat(
        [
            windows(),
            windows([7], **slow),
            windows([8], variant="b", **slow),
            windows([1], variant="b"),
            windows([1], variant="b", status="wrong-result"),
            windows([9], variant="c", supply_v=2.0),
        ]
    )
    table = jouletune.table(data)
    assert [row.energy_j for row in table.rows] == pytest.approx([7e-3, 8e-3, 9e-3])
    assert "| c | 2 V, 8 MHz |" in table.markdown()
    assert "No good reading at this setting: c." in jouletune.table(data, frequency="1 MHz").notes
    with pytest.raises(jouletune.InputError, match="Try 3 V and 8 MHz"):
        jouletune.table(data, supply="3 V", frequency="7 MHz")


def test_names_stay_text_in_markdown_and_csv():
    table = jouletune.table(pd.concat([windows(variant=name) for name in NAMES]))
    rows = list(csv.DictReader(io.StringIO(table.csv())))
    assert [row["label"] for row in rows] == [*NAMES[:2], f"'{NAMES[2]}", NAMES[3]]
    assert (rows[0]["source"], rows[0]["energy_j"]) == ("simulated", "0.002")
    assert "&lt;b&gt;\\|" in table.markdown()


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex")
def test_the_latex_compiles_and_names_stay_text(tmp_path):
    table = jouletune.table(pd.concat([windows([0.1, 0.2], variant=name, task="5%") for name in NAMES]))
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{opening}\n{table.latex()}\n\\end{{document}}", encoding="utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, input=b"")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"], encoding="utf-8")
    for part in ("b & 5% #1", "*\\input{x}$^~", '=1+1 <b>|"--', "Grøstl", "[U+6F22]", "150.0 ± 70.7"):
        assert part in text
