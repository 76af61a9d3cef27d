"""Tables with a known truth, for the tuner's tests."""

import numpy as np
import pandas as pd

from jouletune.mcu import IllegalSetting, find_mcu

F5438A = find_mcu("msp430f5438a")
SIGN_CYCLES = 2_372_103
# Variant -> curve, security, flash, RAM and signing cycles, from Mane and Schaumont's tables 3 and 4.
VARIANTS = {
    "secp160r1-mpy32": ("secp160r1", 80, 28168, 1074, SIGN_CYCLES),
    "secp160r1-software": ("secp160r1", 80, 27134, 1074, 19_141_737),
    "nistp256-mpy32": ("nistp256", 128, 32234, 1542, 6_408_792),
}
KEYS = (0.97, 1.0, 1.03)
KEY_BOUND = 1 + 6.9646 * 0.03 * (4 / 3) ** 0.5
"""What 99 of 100 further keys keep to. 6.9646 is the tables' t for 2 degrees of freedom."""


def sweep_table(
    variants=("secp160r1-mpy32",), operations=None, keys=KEYS, noise=0.0, seed=0, supplies=(2.0, 2.7)
):
    """What a sweep of the F5438A would give: TI's currents at the lowest legal level, 1 to 25 MHz."""
    random = np.random.default_rng(seed)
    rows = []
    for variant in variants:
        curve, security, flash, ram, cycles = VARIANTS[variant]
        names = {
            "mcu": F5438A.name,
            "variant": variant,
            "curve": curve,
            "source": "simulated",
            "status": "ok",
        }
        names |= {"security_bits": security, "flash_bytes": flash, "ram_bytes": ram}
        for setting in legal_settings(supplies):
            clock = setting.frequency_hz
            current = F5438A.active_current_a(setting.supply_v, clock, setting.core_level)
            place = {"supply_v": setting.supply_v, "frequency_hz": clock, "core_level": setting.core_level}
            for operation, length in (operations or {"sign": 1.0}).items():
                for repeat, key in enumerate(keys):
                    duration = 0.03 + 2000 / clock if operation == "boot" else cycles * length * key / clock
                    energy = setting.supply_v * current * duration * (1 + noise * random.standard_normal())
                    window = {
                        "operation": operation,
                        "repeat": repeat,
                        "duration_s": duration,
                        "energy_j": energy,
                    }
                    rows.append(names | place | window)
    return pd.DataFrame(rows)


def legal_settings(supplies):
    for supply in supplies:
        for megahertz in range(1, 26):
            try:
                yield F5438A.setting(supply, megahertz * 1e6)
            except IllegalSetting:
                continue


def plain_table(
    current, supplies=(3.0,), megahertz=range(1, 26), cycles=lambda f: SIGN_CYCLES, noise=0.0, seed=0
):
    """A user's table of an unknown chip. `current(supply, MHz)` is in mA."""
    random = np.random.default_rng(seed)
    rows = [
        (
            supply,
            f * 1e6,
            cycles(f) / (f * 1e6),
            current(supply, f) * 1e-3 * (1 + noise * random.standard_normal()),
        )
        for supply in supplies
        for f in megahertz
    ]
    table = pd.DataFrame(rows, columns=["supply_v", "frequency_hz", "duration_s", "amps"])
    return table.assign(energy_j=table.supply_v * table.amps * table.duration_s).drop(columns="amps")


def paper_current(supply, megahertz):
    return 0.47 + 0.262 * megahertz


def paper_table():
    return pd.concat(
        [plain_table(paper_current, (2.0,), range(1, 13)), plain_table(paper_current, (2.7,))],
        ignore_index=True,
    )


def near(table, megahertz, supply=None):
    rows = (table.frequency_hz - megahertz * 1e6).abs() < 0.1e6
    return rows if supply is None else rows & (table.supply_v == supply)


def flag(table, rows, status):
    table = table.copy()
    table.loc[rows, ["energy_j", "duration_s"]] = np.nan
    table["status"] = np.where(rows, status, table.get("status", "ok"))
    return table


def saved(table, folder, name="table.csv"):
    table.to_csv(folder / name, index=False)
    return folder / name
