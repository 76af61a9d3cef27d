"""FreeRTOS, as its package has it, on the STM32L476."""

import struct
from pathlib import Path

import pytest

import jouletune
from jouletune._simulator import Chip
from jouletune.resources import cache_folder
from jouletune.sim.profiling.tree import callers
from jouletune.toolchain.crates import Crate

FREERTOS = Crate(
    "freertos-next",
    "0.12.0",
    "b7824fb42660c16e1b3b573eef99c2fe5c5cba6294a631c309084635f6bfcbb0",
    folder="FreeRTOS-Kernel",
    kept=("*.c", "include/*", "portable/MemMang/heap_1.c", "portable/GCC/ARM_CM4F/*"),
)
PROGRAMS = Path(__file__).parent / "programs"
MCU = "stm32l476"
TICK_S = 1 / 500


@pytest.fixture(scope="module")
def freertos(build, tmp_path_factory):
    kernel = cache_folder() / f"freertos-{FREERTOS.digest}"
    if not kernel.is_dir():
        FREERTOS.unpack(kernel)
    port = kernel / "portable/GCC/ARM_CM4F"
    sources = [kernel / name for name in ("tasks.c", "list.c", "portable/MemMang/heap_1.c")]
    sources += [port / "port.c", PROGRAMS / "three_tasks.c"]
    return build(tmp_path_factory.mktemp("freertos"), sources, [port, kernel / "include"])


@pytest.fixture(scope="module")
def profile(freertos):
    return jouletune.profile(freertos.path, mcu=MCU, trigger="PA8")


def run_chip(image, trigger):
    chip = Chip(MCU, image.segments, trigger=trigger)
    chip.start_profile([(function.address, function.size) for function in image.functions])
    chip.set_supply(3.0)
    assert chip.run(1.0) == "halted"
    return chip


def by_task(profile, function):
    """The function's stacks, by the outermost function of each."""
    stacks = (stack for stack in profile.stacks if stack.function == function)
    return {[*callers(profile.stacks, stack)][-1].function: stack for stack in stacks}


def test_each_task_keeps_its_floats_and_its_time(freertos):
    run_tasks = next(function.address for function in freertos.functions if function.name == "run_tasks")
    fast, stepped = run_chip(freertos, None), run_chip(freertos, run_tasks)
    assert struct.unpack("<2f", fast.read(freertos.symbols["sums"], 8)) == (20 * 500 * 0.5, 50 * 500 * 3.0)
    assert struct.unpack("<I", fast.read(freertos.symbols["last_tick"], 4)) == (70,)
    assert sum(span.duration_s for span in fast.take_spans() if span.mode == "sleep") > fast.time_s / 2
    assert (fast.cycles, fast.time_s) == (stepped.cycles, stepped.time_s)
    assert fast.take_notices() == []


def test_each_task_is_charged_its_own_calls(profile):
    roots = sorted(stack.function for stack in profile.stacks if stack.parent is None and stack.cycles)
    assert roots == ["long_job", "napper", "prvIdleTask", "run_tasks", "short_job"]
    work = by_task(profile, "work")
    assert {task: stack.calls for task, stack in work.items()} == {"long_job": 50, "short_job": 20}
    assert work["long_job"].self_cycles / 50 == pytest.approx(work["short_job"].self_cycles / 20, rel=0.002)
    assert {task: stack.calls for task, stack in by_task(profile, "nap").items()} == {"napper": 7}
    assert 0 < profile.functions["inclusive_stack_bytes"].max() <= profile.peak_stack_bytes < 200


def test_a_run_and_a_profile_agree(freertos, profile):
    run = jouletune.run(freertos.path, MCU, trigger="PA8")
    (window,) = run.windows
    assert run.ending == "halted"
    assert [warning for warning in run.warnings if not warning.startswith("Unconfirmed")] == []
    assert window.duration_s == pytest.approx(70 * TICK_S, rel=0.02)
    assert (profile.cycles, profile.energy_j) == (window.cycles, pytest.approx(window.energy_j))


def test_a_function_is_one_window_however_long_other_tasks_run(freertos):
    naps = jouletune.run(freertos.path, MCU, function="nap").windows
    assert [nap.duration_s for nap in naps] == [pytest.approx(10 * TICK_S, rel=0.02)] * 7
