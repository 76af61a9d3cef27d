# amaranth: UnusedElaboratable=no
import pytest
from core_lockstep import MODELS, Lockstep, compare_program, compare_workload, computer, workloads

from jouletune._simulator import Chip, ChipFault
from jouletune.gateware.tag.core import VARIANTS, Core

_SHORT = ("aes", "mul160")


@pytest.mark.long_but("jaavr-slim")
@pytest.mark.parametrize("core", MODELS)
def test_random_programs_with_interrupts_run_in_lockstep(core):
    assert all(compare_program(core, seed) > 20 for seed in range(10))


@pytest.mark.long_but("jaavr-slim")
@pytest.mark.parametrize("core", MODELS)
def test_short_workloads_run_in_lockstep(core):
    variants = [each for each in workloads(core) if any(word in each.name for word in _SHORT)]
    assert variants
    for variant in variants:
        assert compare_workload(core, variant, next(iter(variant.operations))) > 1000


def _chip(model, *words):
    chip = Chip(model, [(0, b"".join(word.to_bytes(2, "little") for word in words))], trigger=None)
    chip.set_supply(3.0)
    chip.run(1.0, max_cycles=1)
    return chip


def test_lockstep_sees_one_cycle_of_difference():
    both = Lockstep(computer("jaavr-slim"), _chip("jaavr", 0, 0x0101, 0, 0))  # MOVW
    both.step()
    with pytest.raises(AssertionError, match="after `movw"):
        both.finish()


def test_the_simulated_slim_core_has_no_multiplier():
    with pytest.raises(ChipFault, match="0x9C01"):
        _chip("jaavr-slim", 0, 0x9C01).run(1.0, max_cycles=1)


@pytest.mark.parametrize("widths", [{"program_bits": 17}, {"data_bits": 6}, {"interrupts": 128}])
def test_impossible_widths_are_refused(widths):
    with pytest.raises(ValueError, match="A core has"):
        Core(VARIANTS["jaavr"], **widths)
