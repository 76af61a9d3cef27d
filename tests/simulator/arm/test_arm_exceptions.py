"""The Cortex-M4's exceptions, sleep and own peripherals, in small scenes."""

import struct
from pathlib import Path

import pytest

from jouletune._simulator import Chip, ChipFault

PROGRAMS = Path(__file__).parent / "programs"
SCENE_VECTOR = 0x0800001C
CLOCK_HZ = 4e6
LEFT = 0x100
TO_HANDLER, TO_MAIN, TO_PROCESS, TO_MAIN_WITH_FLOATS = 0xFFFFFFF1, 0xFFFFFFF9, 0xFFFFFFFD, 0xFFFFFFE9
ONE, TO_ZERO = 0x3F800000, 3 << 22

NOTES = {
    "order": [17, 16, 18, 8],
    "nesting": [16, TO_MAIN, 1, 17, TO_HANDLER, 3, LEFT + 17, LEFT + 16],
    "grouping": [0xFA050400, 16, TO_MAIN, 1, LEFT + 16, 17, TO_MAIN, 2, LEFT + 17],
    "masks": [17, 0x80, 0x400 + 16, 2, 1, 16],
    "process_stack": [11, TO_PROCESS, 40, 42, 0x01000200, 1, 43, 4, 3, 16],
    "lazy_floats": [
        *(16, TO_MAIN_WITH_FLOATS, 9, False),
        *(17, TO_MAIN_WITH_FLOATS, 9, False, 1, 0, True, TO_ZERO),
        *(ONE, TO_ZERO, 4),
    ],
    "eager_floats": [
        *(16, TO_MAIN_WITH_FLOATS, 0, True),
        *(17, TO_MAIN_WITH_FLOATS, 0, True, 1, 0, True, TO_ZERO),
        *(ONE, TO_ZERO, 4),
    ],
    "moved_table": [LEFT],
    "masked_wait": [0x10007, 7, 15],
    "events": [1, 1],
    "sleep_on_exit": [15, 15, 15, LEFT],
    "missed_ticks": [16, 15],
    "software_reset": [0xFA050000, 0],
}


@pytest.fixture(scope="module")
def scenes(build, tmp_path_factory):
    return build(tmp_path_factory.mktemp("scenes"), [PROGRAMS / "scenes.c"])


def address_of(image, name):
    return next(function.address for function in image.functions if function.name == name)


def start(image, scene, **options):
    chip = Chip("cortex-m4", image.segments, trigger=None, **options)
    chip.write(SCENE_VECTOR, struct.pack("<I", address_of(image, scene) | 1))
    chip.set_supply(3.0)
    return chip


def notes(chip, image):
    (count,) = struct.unpack("<I", chip.read(image.symbols["count"], 4))
    return list(struct.unpack(f"<{count}I", chip.read(image.symbols["notes"], 4 * count)))


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("scene", NOTES)
def test_a_scene_goes_as_the_manual_says(scenes, scene, fast):
    chip = start(scenes, scene, fast=fast)
    assert chip.run(1.0) == "halted"
    assert notes(chip, scenes) == NOTES[scene]
    assert chip.resets == (scene == "software_reset")


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ("masked_call", "SVC"),
        ("no_vector", "interrupt 4 has no handler"),
        ("fpu_off", "CPACR"),
        ("double_precision", "single precision"),
        ("spoiled_frame", "0xFFFFFFF9"),
        ("unprivileged", "unprivileged code .* 0xE000E200"),
        ("breakpoint", "BKPT"),
    ],
)
def test_a_fault_ends_the_run_with_its_cause(scenes, scene, cause):
    with pytest.raises(ChipFault, match=cause):
        start(scenes, scene).run(1.0)


def test_systick_wakes_the_core_and_costs_no_events_between(scenes):
    chip = start(scenes, "slow_ticks")
    assert chip.run(50.5 * 8000 / CLOCK_HZ) == "time"
    assert notes(chip, scenes) == [15] * 50
    naps = [span for span in chip.take_spans() if span.mode == "sleep"]
    ends_s = [span.start_s + span.duration_s for span in naps]
    assert ends_s[49] - ends_s[0] == pytest.approx(49 * 8000 / CLOCK_HZ, rel=1e-9)
    assert chip.events < 10 * 50


def test_deep_sleep_stops_systick(scenes):
    chip = start(scenes, "deep_sleep")
    assert chip.run(1.0) == "halted"
    assert notes(chip, scenes) == []


def test_the_cycle_counter_shows_what_tail_chaining_saves(scenes):
    chip = start(scenes, "costs")
    chip.run(1.0)
    without_trace, none, one, two = notes(chip, scenes)
    assert without_trace == 0
    handler = two - one - 6
    assert 1 <= handler <= 3
    assert one - none == 12 + handler + 10
