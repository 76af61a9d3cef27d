"""Made-up chips with a cache, wait states and low-power run, on figures from TI's and ST's data sheets."""

import tomllib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import jouletune
from jouletune.errors import InputError
from jouletune.mcu import Mcu
from jouletune.mcu.corrected_file import as_toml
from jouletune.mcu.prices import counts_per_cycle, current_a
from jouletune.mcu.repricing import price_ratios
from jouletune.settings import validate
from jouletune.sim.profiling.recording import Recording
from jouletune.sim.profiling.tree import build_stacks, by_function
from jouletune.sources.connection import Connection
from jouletune.sources.intermittent.circuit import StoreWiring, TagCircuit
from jouletune.toolchain import Function
from jouletune.tuning.question import Margins

CLOCKS_MHZ = (1, 4, 8, 12, 16)
# SLASE54C, 5.4: the MSP430FR5994's microamperes by miss ratio. Above 8 MHz a miss has one wait state.
BY_MISS_RATIO = {
    1: (420, 1455, 2850, 2330, 3000),
    1 / 2: (275, 855, 1650, 1770, 2265),
    1 / 3: (220, 650, 1240, 1490, 1880),
    1 / 4: (192, 535, 1015, 1290, 1620),
    0: (125, 255, 450, 670, 790),
}


def per_cycle(miss_ratio, mhz):
    return miss_ratio / (1 + (mhz > 8) * miss_ratio)


def table(microamperes, miss_ratio=None, clocks_mhz=CLOCKS_MHZ, **keys):
    points = [
        {"frequency": mhz * 1e6, "typical": amps * 1e-6}
        | ({} if miss_ratio is None else {"per_cycle": per_cycle(miss_ratio, mhz)})
        for mhz, amps in zip(clocks_mhz, microamperes, strict=True)
    ]
    return {"supply": 3, "points": points, **keys} | ({} if miss_ratio is None else {"count": "cache_misses"})


def chip(**keys):
    limits = [{"supply": 1.8, "frequency": 16e6}]
    usual = {"name": "made-up", "max_supply": 3.6, "regulated": True, "levels": [{"limits": limits}]}
    return validate(Mcu, usual | keys, "made-up.toml")


USUAL = [table((225, 665, 1275, 1550, 1970)), table((140, 325, 590, 880, 1070), memory="ram")]
ROWS = [table(row, ratio) for ratio, row in BY_MISS_RATIO.items()]
FRAM = chip(active=USUAL + ROWS)


def level(number, mhz, waits, **registers):
    ranges = [{"up_to": top * 1e6, "registers": {"LATENCY": count}} for count, top in enumerate(waits)]
    limits = [{"supply": 1.71, "frequency": mhz * 1e6}]
    return {"level": number, "limits": limits, "registers": registers, "ranges": ranges}


CORTEX_KEYS = {
    "format_version": 2,
    "levels": [
        level(0, 2, [2], VOS=2, LPR=1),
        level(1, 26, [6, 12, 18, 26], VOS=2, LPR=0),
        level(2, 80, [16, 32, 48, 64, 80], VOS=1, LPR=0),
    ],
    "clock": {
        "sent": ["SW", "PLLN", "LATENCY"],
        "choices": [
            {"frequency": mhz * 1e6, "registers": {"SW": source, "PLLN": multiplier}}
            for mhz, source, multiplier in ((2, 0, 0), (16, 1, 0), (80, 3, 10))
        ],
    },
    "active": [
        table((154, 272), clocks_mhz=(1, 2), level=0),
        table((340, 1830), clocks_mhz=(2, 16), level=1),
        table((2190, 10200), clocks_mhz=(16, 80), level=2),
        table((2930, 10000), clocks_mhz=(16, 80), level=2, memory="uncached"),
    ],
    "sleep": [
        {"mode": "sleep", "level": 2, "supply": 3, "frequency": 16e6, "typical": 0.71e-3},
        {"mode": "sleep", "level": 2, "supply": 3, "frequency": 80e6, "typical": 2.96e-3},
        {"mode": "stop0", "supply": 3, "typical": 111e-6},
        {"mode": "stop2", "supply": 3, "typical": 1.18e-6},
    ],
    "modes": [{"name": name, "keeps": ["ram", "timer"]} for name in ("sleep", "stop0", "stop1", "stop2")],
}
CORTEX = chip(**CORTEX_KEYS)


def span(mhz, core_level=0, mode="active", **counts):
    cycles = sum(count for name, count in counts.items() if name.endswith("_cycles"))
    setting = {"mode": mode, "frequency_hz": mhz * 1e6, "core_level": core_level, "states": ()}
    window = {"duration_s": cycles / mhz / 1e6, "trigger": True, "unmodelled": False}
    return SimpleNamespace(cycles=cycles, counts={"ram_cycles": 0} | counts, **setting, **window)


def loop(mhz, miss_ratio):
    """1200 accesses, and their wait states."""
    misses = round(1200 * miss_ratio)
    return span(mhz, flash_cycles=1200 + (mhz > 8) * misses, cache_misses=misses)


def test_loops_reproduce_every_row_by_hit_ratio():
    for miss_ratio, row in BY_MISS_RATIO.items():
        simulated = [1e6 * current_a(FRAM, 3.0, loop(mhz, miss_ratio)) for mhz in CLOCKS_MHZ]
        assert simulated == pytest.approx(row, rel=0.04)


def test_code_whose_misses_are_unknown_or_have_no_rows_takes_the_usual_table():
    assert FRAM.active_current_a(3.0, 8e6, None) == pytest.approx(1275e-6)
    assert current_a(chip(active=USUAL), 3.0, loop(8, 1)) == pytest.approx(1275e-6)
    assert FRAM.active_current_a(3.0, 8e6, None, "uncached") == pytest.approx(1275e-6)


def test_a_function_pays_for_its_own_misses():
    loops = [loop(8, 0), loop(8, 1)]
    image = SimpleNamespace(functions=[Function("hits", 0, 2), Function("misses", 2, 2)])
    recording = Recording(FRAM, image, 3.0)
    recording.add([span(8, flash_cycles=2400, cache_misses=1200)])
    stack = {"parent": None, "stack": 0, "calls": 1, "frame_bytes": 0}
    recording.entries = [SimpleNamespace(function=n, **stack, **vars(each)) for n, each in enumerate(loops)]
    rows = by_function(build_stacks(recording)).set_index("function")
    amps = rows["self_energy_j"] / 3.0 / (1200 / 8e6)
    assert amps.to_dict() == pytest.approx({"hits": 450e-6, "misses": 2850e-6}, rel=0.005)
    assert rows["cache_misses"].to_dict() == {"hits": 0, "misses": 1200}


def test_a_harvesters_store_is_drained_by_the_misses():
    wiring = StoreWiring(Connection("direct", 0.0, 1.0, 0.0), 3.0, 2.5, None, None, 0.0, 0.0)
    circuit = TagCircuit(FRAM, FRAM.setting(3.0, 8e6), wiring, Margins(corner="typical"))
    loads = [circuit.load_in(loop(8, 0)), circuit.load_in(loop(8, 1))]
    loads.append(circuit.running_with((), [counts_per_cycle(loop(8, ratio)) for ratio in (0, 1 / 2, 1 / 4)]))
    assert [load.watts[-1] / 3.0 for load in loads] == pytest.approx([450e-6, 2850e-6, 1650e-6], rel=0.005)


def test_a_correction_moves_the_misses_and_repricing_follows():
    def board_a(activity):
        return 1.3 * current_a(FRAM, 3.0, activity) + 40e-6

    rows = [(3.0, mhz, per_cycle(0.25, mhz), board_a(loop(mhz, 0.25))) for mhz in CLOCKS_MHZ]
    readings = pd.DataFrame(rows, columns=["supply (V)", "clock (MHz)", "misses per cycle", "current (A)"])
    corrected = Mcu.model_validate(tomllib.loads(as_toml(jouletune.correct(readings, mcu=FRAM).mcu)))
    loops = [loop(8, ratio) for ratio in BY_MISS_RATIO]
    wanted_a = [board_a(each) for each in loops]
    assert [current_a(corrected, 3.0, each) for each in loops] == pytest.approx(wanted_a, rel=1e-4)
    old_a = np.array([current_a(FRAM, 3.0, each) for each in loops])
    assert old_a * price_ratios(FRAM, corrected, 3.0, 8e6, None, old_a) == pytest.approx(wanted_a, rel=1e-4)
    with pytest.raises(InputError, match="from 0 to 1"):
        jouletune.correct(readings.assign(**{"misses per cycle": 25}), mcu=FRAM)


def test_a_window_that_two_mixes_explain_is_not_repriced_if_they_differ():
    dearer_ram = chip(active=[USUAL[0], table((280, 650, 1180, 1760, 2140), memory="ram"), *ROWS])
    assert np.isnan(price_ratios(FRAM, dearer_ram, 3.0, 8e6, None, np.array([590e-6]))).all()


@pytest.mark.parametrize(
    ("active", "problem"),
    [
        (USUAL + ROWS[:-1], "per_cycle = 0 throughout"),
        (USUAL + ROWS[-1:], "at least one other"),
        (ROWS, "without a 'count'"),
        ([USUAL[0] | {"count": "cache_misses"}], "'per_cycle' in every point"),
    ],
)
def test_rows_that_cannot_price_a_count_are_refused(active, problem):
    with pytest.raises(InputError, match=problem):
        chip(active=active)


def test_caches_off_low_power_run_and_sleep_have_their_own_tables():
    assert current_a(CORTEX, 3.0, span(16, 2, flash_cycles=1, uncached_cycles=1)) == pytest.approx(2.56e-3)
    assert current_a(CORTEX, 3.0, span(2, 0, flash_cycles=1)) == pytest.approx(272e-6)
    asleep = [current_a(CORTEX, 3.0, span(mhz, 2, "sleep")) for mhz in (16, 48, 80)]
    assert asleep == pytest.approx([0.71e-3, 1.835e-3, 2.96e-3])


def test_a_mode_without_a_current_is_charged_as_the_one_listed_before_it():
    assert current_a(CORTEX, 3.0, span(16, 2, "stop1")) == pytest.approx(111e-6)


def test_wait_states_follow_both_the_level_and_the_clock():
    assert CORTEX.setting(3.0, 2e6).registers == {"VOS": 2, "LPR": 1, "SW": 0, "PLLN": 0, "LATENCY": 0}
    assert CORTEX.setting(3.0, 16e6).sent == (1, 0, 2)
    assert CORTEX.setting_at(3.0, 2, CORTEX.clock.nearest(16e6)).sent == (1, 0, 0)
    assert CORTEX.setting(3.0, 80e6).sent == (3, 10, 4)
    with pytest.raises(InputError, match="give 'HPRE' a value"):
        chip(**CORTEX_KEYS | {"clock": CORTEX_KEYS["clock"] | {"sent": ["HPRE"]}})
