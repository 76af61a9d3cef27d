"""Others' code, unedited from its crate, judged by independent implementations."""

import pytest
from public_libraries import make_workload

import jouletune


@pytest.mark.long_but("micro_ecc-msp430f5438a-optimise=Os-ecdh")
@pytest.mark.parametrize(
    ("library", "mcu", "options", "operation"),
    [
        ("monocypher", "atmega128", "optimise=Os:part=blake2b", "blake2b"),
        ("micro_ecc", "msp430f5438a", "optimise=Os", "ecdh"),
        ("ml_kem", "msp430f5438a", "optimise=Os", "keygen"),
    ],
)
def test_results_are_right(tmp_path, library, mcu, options, operation):
    profile = jouletune.profile(f"{make_workload(library, mcu, tmp_path)}:{options}", operation=operation)
    assert profile.windows == 1  # and a wrong result raises
