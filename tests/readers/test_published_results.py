import pytest

import jouletune
from jouletune.resources import resource_folder
from jouletune.toolchain import list_variants

from ..common import run_cli, run_json
from ..tuning.synthetic import saved, sweep_table

FILES = sorted((resource_folder("data") / "published").glob("*.csv"))


def test_five_papers_share_one_format_and_every_row_names_its_source():
    assert len({path.read_text(encoding="utf-8").partition("\n")[0] for path in FILES}) == 1
    table = jouletune.published()
    assert table["reference"].nunique() == len(FILES) == 5
    assert table["source"].eq("published").all()
    assert table[["variant", "reference", "place"]].notna().all(axis=None)
    figures = ["cycles", "duration_s", "flash_bytes", "area_ge"]
    assert table[figures].notna().any(axis="columns").all()


def test_the_copied_figures_add_up_as_the_papers_do():
    wenger = jouletune.published("wenger")
    for _, modules in wenger[wenger["place"] == "table V"].groupby("frequency_hz"):
        parts, total = modules.iloc[:-1], modules.iloc[-1]
        assert parts["area_ge"].sum() == total["area_ge"]
        assert parts["power_w"].sum() == pytest.approx(total["power_w"])
    tags = wenger.dropna(subset="added_area_ge")
    assert set(tags["area_ge"] - tags["added_area_ge"]) == {8222}
    designs = jouletune.published("Höller").dropna(subset="rom_area_ge")
    parts = designs[["rom_area_ge", "ram_area_ge", "added_area_ge"]].sum(axis="columns")
    assert parts.tolist() == pytest.approx(designs["area_ge"].tolist(), rel=0.02)


def test_published_rows_use_the_workloads_own_names():
    table = jouletune.published()
    for variant in list_variants():
        for operation in variant.operations.values():
            tasks = table[table["operation"] == operation.name]["task"].dropna()
            assert tasks.empty or operation.task in set(tasks), variant.name
        levels = table[table["curve"] == variant.curve]["security_bits"].dropna()
        assert set(levels) <= {variant.security_bits}


def test_the_command_lists_and_refuses():
    rows = run_json("published", "--paper", "wenger", "--operation", "encrypt")
    assert {(row["variant"], row["cycles"], row["energy_j"]) for row in rows} >= {
        ("Wenger: low-RAM", 3490, None)
    }
    assert "2,913" in run_cli("published", "--paper", "uhsadel").stdout
    for flag, value, advice in ("--paper", "wengr", "'wenger'"), ("--operation", "hsh", "'hash'"):
        result = run_cli("published", flag, value)
        assert result.exit_code == 2 and advice in result.stderr


@pytest.mark.parametrize("as_files", [True, False])
def test_published_rows_change_no_answer(as_files):
    ours = sweep_table()
    papers = FILES if as_files else [jouletune.published()]
    assert jouletune.solve([ours, *papers]).best == jouletune.solve(ours).best
    alone, beside = (jouletune.fit(data).residuals for data in (ours, [ours, *papers]))
    assert beside[beside["label"] == "secp160r1-mpy32"]["current_residual"].equals(alone["current_residual"])
    with pytest.raises(jouletune.InputError, match="only drawn beside"):
        jouletune.solve(papers)


def test_the_flag_and_the_files_draw_the_same_rows(tmp_path):
    ours = sweep_table(keys=(1,))
    by_flag = jouletune.plot(ours, published=True, curve="secp160r1")
    by_files = jouletune.plot([ours, *FILES], curve="secp160r1")
    for figures in by_flag, by_files:
        names = [text.get_text() for text in figures["survey-sign"].axes[0].get_yticklabels()]
        assert names == ["80-bit security", "secp160r1-mpy32", "Mane: software", "Mane: MPY32"]
    assert "survey-sign" not in jouletune.plot(ours)
    page = tmp_path / "report.html"
    assert run_cli("report", saved(ours, tmp_path), "--published", "--out", page).exit_code == 0
    assert "Survey: sign" in page.read_text(encoding="utf-8")


def test_a_table_of_the_users_is_not_taken_for_a_paper(tmp_path):
    path = saved(sweep_table(keys=(1,)), tmp_path, "mane.csv")
    assert jouletune.solve(path).source == "simulated"
