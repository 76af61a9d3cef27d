import json
import shutil

import pytest
from silicon_checks import PAPER_GE, compare_netlist, opensta

import jouletune
from jouletune.silicon.designs import design_area, find_design, make_netlist
from jouletune.silicon.liberty import read_liberty
from jouletune.silicon.library import default_library
from jouletune.silicon.netlist import HIGH, LOW, MOST_PINS


@pytest.mark.long_but("modem", "tag")
@pytest.mark.parametrize("design", PAPER_GE)
def test_areas_are_within_those_of_the_paper(design):
    area = jouletune.gateware_area(design)
    assert 0.5 * PAPER_GE[design] < area.area_ge <= min(1.15 * PAPER_GE[design], 5500)
    assert sum(area.parts.values()) == area.area_ge == pytest.approx(area.area_um2 / 7.2576, abs=5)
    assert area.max_frequency_hz > 13.56e6


def test_the_command_prints_parts_and_writes_the_netlist(command_line, tmp_path):
    found = json.loads(command_line("gateware", "area", " Modem", "--json", "--out", tmp_path / "new").stdout)
    assert {"area_ge", "parts", "max_frequency_hz"} <= found.keys() and found["library"] == "IHP SG13G2"
    assert (tmp_path / "new" / "netlist.v").read_text().count("sg13g2_") == sum(found["counts"].values())
    text = command_line("gateware", "area", "modem").stdout
    assert f"{found['area_ge']:,} GE" in text and "framer" in text and "placed or routed" in text


@pytest.mark.parametrize(
    ("design", "text"), [("jaavr-slm", "Did you mean 'jaavr-slim'"), ("avr-aes128", "not on the tag")]
)
def test_an_unknown_design_gets_a_short_error(command_line, design, text):
    result = command_line("gateware", "area", design)
    assert result.exit_code == 2 and text in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.long
def test_the_core_is_latches_and_gates_with_every_pin_driven_and_no_net_overloaded():
    netlist = make_netlist(find_design("jaavr")[1], default_library())
    assert len(netlist.of_kind("latch")) == 32 * 8 + 16
    assert len(netlist.of_kind("clock_gate")) > 32 + 2
    driven = {each.output for each in netlist.instances} | {
        net for nets in netlist.inputs.values() for net in nets
    }
    sinks = netlist.sinks()
    assert set(sinks) <= driven - {LOW, HIGH} and max(map(len, sinks.values())) <= MOST_PINS


@pytest.mark.long
@pytest.mark.parametrize("core", ["jaavr-classic", "jaavr", "jaavr-slim"])
def test_the_netlist_follows_the_rtl_from_a_random_state(core):
    compare_netlist(core, default_library(), seed=1, cycles=2000)


@pytest.mark.long
def test_a_library_without_latches_gets_a_core_of_flip_flops(osu018):
    library = read_liberty(osu018)
    counts = design_area("", make_netlist(find_design("jaavr-slim")[1], library)).counts
    assert counts["flip_flops"] > 32 * 8 and counts["latches"] == counts["clock_gates"] == 0
    compare_netlist("jaavr-slim", library, seed=2, cycles=1000)


@pytest.mark.long_but("modem")
@pytest.mark.skipif(not shutil.which("sta"), reason="OpenSTA is not installed")
@pytest.mark.parametrize("design", ["modem", "jaavr-slim"])
def test_leakage_and_the_longest_path_are_those_of_opensta(osu018, design):
    netlist = make_netlist(find_design(design)[1], read_liberty(osu018))
    area, (leakage_w, path_s) = design_area(design, netlist), opensta(netlist, osu018)
    assert area.leakage_w == pytest.approx(leakage_w, rel=1e-4)
    assert area.longest_path_s == pytest.approx(path_s, rel=0.02)
