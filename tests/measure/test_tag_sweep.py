import json
from types import SimpleNamespace

import pytest

import jouletune
from jouletune.errors import InputError
from jouletune.mcu import find_mcu
from jouletune.measure.producer import label_columns
from jouletune.resources import resource_folder
from jouletune.toolchain import build_image, find_variant

_AES = "authenticate-aes"


def _config(**sweep):
    usual = {"variants": ["tag", "tag-aes"], "supply": "1.2 V", "frequency": ["1.13 MHz", "13.56 MHz"]}
    return {"sweep": usual | {"repeats": 1} | sweep}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return jouletune.sweep(_config(), tmp_path_factory.mktemp("tags") / "run")


def test_the_smallest_tag_is_swept_and_its_area_limits_an_answer(tmp_path):
    run = jouletune.sweep(_config(variants=["tag"], frequency=["13.56 MHz"]), tmp_path / "run")
    [row] = run.measurements.itertuples()
    assert not run.flagged and row.area_ge == jouletune.gateware_area("tag").area_ge
    parts = json.loads((run.folder / "outputs.jsonl").read_text())["energy_by_part_j"]
    assert 0 < sum(parts.values()) == pytest.approx(row.energy_j, rel=1e-6, abs=0)
    assert jouletune.solve(run.folder, area="18 kGE").best.area_ge == row.area_ge
    assert not jouletune.solve(run.folder, area="3 kGE").feasible


@pytest.mark.long
def test_rows_have_the_area_and_say_how_energy_was_found(run):
    rows = run.measurements.set_index(["variant", "frequency_hz"])
    assert len(rows) == 4 and not run.flagged and run.source == "simulated"
    assert rows["area_ge"]["tag", 1.13e6] == jouletune.gateware_area("tag").area_ge
    assert rows["duration_s"]["tag-aes", 1.13e6] > rows["duration_s"]["tag-aes", 13.56e6]
    assert (rows["energy_u_j"] / rows["energy_j"]).between(0, 0.01).all() and rows["energy_u_j"].any()
    assert all(word in str(run) for word in ("clock gate", "glitches", "wire", "no outside check"))
    for line in (run.folder / "outputs.jsonl").read_text().splitlines():
        output = json.loads(line)
        energy_j = rows["energy_j"][output["variant"], output["frequency_hz"]]
        assert sum(output["energy_by_part_j"].values()) == pytest.approx(energy_j, rel=1e-6, abs=0)
    assert jouletune.sweep(_config(), run.folder).measured == 0


@pytest.mark.long
def test_area_limits_an_answer(run, command_line):
    area_ge = run.measurements["area_ge"].max()
    assert jouletune.solve(run.folder, operation=_AES, area="18 kGE").best.area_ge == area_ge
    result = command_line("solve", run.folder, "--operation", _AES, "--area", "8 kGE")
    assert result.exit_code == 1 and f"area {area_ge:,} GE" in result.stdout


@pytest.mark.long
def test_a_field_must_carry_the_tag_while_it_computes(run):
    fast = run.measurements.query("variant == 'tag-aes' and frequency_hz > 13e6").iloc[0]
    mean_w, peak_w = fast["energy_j"] / fast["duration_s"], 1.2 * fast["peak_current_a"]
    assert peak_w > 5 * mean_w

    def chosen_hz(field_w):
        return jouletune.harvest(run.folder, reader=field_w, operation=_AES).best.frequency_hz

    assert (chosen_hz(0.9 * peak_w), chosen_hz(3 * peak_w)) == (1.13e6, 13.56e6)


@pytest.mark.long
def test_a_run_of_tags_is_drawn_and_reported(run, tmp_path):
    assert jouletune.plot(run.folder, operation=_AES, area="18 kGE")
    jouletune.report(run.folder, tmp_path / "tags.html", operation=_AES, area="18 kGE")
    assert "18,000 GE" in (tmp_path / "tags.html").read_text(encoding="utf-8")


@pytest.mark.long
def test_the_shipped_config_has_the_six_tags_at_three_clocks():
    points = jouletune.sweep(resource_folder("configs") / "tag.toml", dry_run=True).points
    assert (points["variant"].nunique(), points["frequency_hz"].nunique()) == (6, 3)


@pytest.mark.parametrize(
    ("config", "text"),
    [
        (_config(variants=["tag", "jaavr-aes128"]), "two runs"),
        (_config(calls=2), "sweep.calls"),
        (_config(operations="boot"), "no 'boot'"),
        (_config(supply="3 V"), "at most 1.2 V"),
        (_config() | {"bench": {"shunt": "1 ohm"}}, "meets no bench"),
    ],
)
def test_what_a_tag_cannot_do_is_refused(config, text):
    with pytest.raises(InputError, match=text):
        jouletune.sweep(config, dry_run=True)


@pytest.mark.long
def test_a_netlist_has_an_allowance_of_its_own(run):
    for corner in ("maximum", "worst"):
        answer = jouletune.solve(run.folder, operation=_AES, corner=corner)
        assert answer.best.allowance.factor == 1.6
        assert "fast corner" in str(answer) and "published boards" not in str(answer)


@pytest.mark.long
def test_each_operation_of_a_tag_has_its_own_security():
    points = jouletune.sweep(_config(variants=["tag-all"]), dry_run=True).points
    variant = find_variant("tag-all")
    program = SimpleNamespace(
        variant=variant, mcu=find_mcu("tag"), image=build_image(variant), task_of=lambda _: None
    )
    bits = {
        name: label_columns(program, SimpleNamespace(operation=name, columns=dict), "")["security_bits"]
        for name in points["operation"]
    }
    assert bits == {_AES: 128, "authenticate-groestl": 128, "authenticate-ecc": 80}


@pytest.mark.long
def test_a_profile_of_a_tag_is_priced_by_its_netlist(run):
    profile = jouletune.profile("tag-aes")
    row = run.measurements.query("variant == 'tag-aes' and frequency_hz > 13e6").iloc[0]
    assert profile.functions.set_index("function")["inclusive_cycles"]["tag_answer"] == profile.cycles
    # The CPU sleeps through most of the exchange, and so the job's mean power is far lower.
    assert 2 * row["energy_j"] / row["duration_s"] < profile.energy_j / profile.duration_s
    assert profile.energy_j < row["energy_j"]
    assert jouletune.profile("tag-aes", repeats=2).cycles == 2 * profile.cycles


@pytest.mark.long
def test_an_image_of_a_tag_runs(run, tmp_path):
    image = build_image(find_variant("tag-aes")).path
    result = jouletune.run(image, "tag", trace=tmp_path / "trace.txt")
    (window,) = result.windows
    assert window.cycles == jouletune.profile("tag-aes").cycles < result.cycles
    assert "sleep" in (tmp_path / "trace.txt").read_text()
    with pytest.raises(InputError, match="no pins"):
        jouletune.run(image, "tag", trigger="PC0")
