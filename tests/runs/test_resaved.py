import shutil

import pytest

import jouletune
from jouletune.runs import read_run

from ..common import FORMAT_1

FIRST_RELEASE = FORMAT_1 / "run"


def shown(form):
    return lambda cell: cell and format(float(cell), form)


ROUNDED = {"frequency_hz": shown(".2E"), "supply_v": shown(".1f"), "status": str.upper}


@pytest.mark.parametrize("order", [list, reversed, lambda rows: rows[:-3]])
def test_a_rounded_table_resumes_to_the_same_files(project, resave, order):
    with (project / "sweep.toml").open("a", encoding="utf-8") as file:
        file.write('[sweep.labels]\nboard = "007"\n')
    first = jouletune.sweep(project / "sweep.toml", project / "run")
    files = {name: (first.folder / name).read_bytes() for name in ("measurements.csv", "outputs.jsonl")}
    resave(first.folder, order, energy_j=shown(".3f"), cycles=shown(".1E"), board=int, **ROUNDED)
    kept = read_run(first.folder).measurements
    assert set(kept["energy_j"]) <= set(first.measurements["energy_j"])
    assert jouletune.sweep(project / "sweep.toml", first.folder).measured == 8 - len(kept)
    assert {name: (first.folder / name).read_bytes() for name in files} == files


def test_clocks_rounded_to_one_are_told_apart_only_while_the_rows_are_in_place(
    tmp_path, quick_config, resave
):
    rows = jouletune.sweep(quick_config(frequency=["10 MHz", "12 MHz"], repeats=1), tmp_path).measurements
    resave(tmp_path, frequency_hz=shown(".0E"))
    assert read_run(tmp_path).measurements.equals(rows)
    resave(tmp_path, reversed)
    with pytest.raises(jouletune.InputError, match=r"rounding.*copy .*\.exact\.csv over it"):
        read_run(tmp_path)
    shutil.copy(tmp_path / ".exact.csv", tmp_path / "measurements.csv")
    assert read_run(tmp_path).measurements.equals(rows)


def test_an_edit_that_is_no_rounding_stays(project, resave):
    first = jouletune.sweep(project / "sweep.toml", project / "run")
    resave(first.folder, energy_j=lambda cell: 2 * float(cell))
    energies = read_run(first.folder).measurements["energy_j"]
    assert energies.tolist() == pytest.approx((2 * first.measurements["energy_j"]).tolist())


def test_a_run_of_the_first_release_gets_its_clocks_back_from_its_plan(tmp_path, resave):
    folder = shutil.copytree(FIRST_RELEASE, tmp_path / "run")
    resave(folder, **ROUNDED)
    assert read_run(folder).measurements.equals(read_run(FIRST_RELEASE).measurements)


def test_a_row_from_another_sweep_stops_the_resuming(project, resave):
    folder = jouletune.sweep(project / "sweep.toml", project / "run").folder
    resave(folder, lambda rows: [*rows, rows[0] | {"supply_v": 3}])
    with pytest.raises(jouletune.InputError, match="does not make: crc at 3 V"):
        jouletune.sweep(project / "sweep.toml", folder)


@pytest.mark.parametrize(("group", "decimal"), [(",", "."), (".", ","), ("\xa0", ",")])
def test_groups_of_digits_and_quoted_decimal_commas_are_read(tmp_path, resave, group, decimal):
    folder = shutil.copytree(FIRST_RELEASE, tmp_path / "run")
    rows = read_run(folder).measurements
    counts = dict.fromkeys(
        ("frequency_hz", "cycles", "flash_bytes"), lambda cell: cell and f"{int(cell):,}".replace(",", group)
    )
    floats = dict.fromkeys(rows.select_dtypes(float), lambda cell: cell.replace(".", decimal))
    resave(folder, **floats | counts)
    assert read_run(folder).measurements.equals(rows)


def test_retyped_headings_and_names_are_read(project):
    first = jouletune.sweep(project / "sweep.toml", project / "run")
    table = first.folder / "measurements.csv"
    heading, rows = table.read_text(encoding="utf-8").split("\n", 1)
    table.write_text(f"sep=,\n{heading.upper()}\n{rows.replace(',crc,', ',Crc ,', 1)}", encoding="utf-8")
    assert read_run(first.folder).measurements.equals(first.measurements)
