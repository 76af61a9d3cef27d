"""The quick part of benchmarks/avr_simavr.py."""

import pytest
from avr_boards import AVR_MODELS, avr_variants
from avr_peripherals import CASES, agrees, window_cycles
from avr_simavr import compare_opcodes, compare_program, compare_workload

pytestmark = pytest.mark.usefixtures("simavr")
each_model = pytest.mark.parametrize("model", AVR_MODELS.values(), ids=AVR_MODELS)


@each_model
def test_opcodes_from_random_states(model):
    compared, differences = compare_opcodes(
        [*range(0, 0x10000, 7), *range(0x9400, 0x9600)], states=2, model=model
    )
    assert compared > 8000
    assert differences == []


@each_model
@pytest.mark.parametrize("seed", range(12))
def test_random_programs_after_each_instruction(seed, model):
    assert compare_program(seed, model=model) is None


@pytest.mark.long_but("avr-aes128", "avr-secp160r1")
@pytest.mark.parametrize("variant", avr_variants(), ids=lambda variant: variant.name)
def test_every_workload(variant):
    for operation in variant.operations:
        assert compare_workload(variant, operation).differences == []


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.model.name}: {case.name}")
def test_peripherals_take_the_data_sheets_time_and_simavrs_where_it_has_one(simavr, avr_gcc, case):
    ours, theirs = window_cycles(case)
    assert agrees(case, ours)
    if case.name.startswith("Timer") and "phase correct" not in case.name:
        assert ours == pytest.approx(theirs, abs=6)
