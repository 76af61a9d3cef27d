import subprocess
import sys

import pytest

from jouletune.errors import InputError
from jouletune.measure.instruments import parse_instrument
from jouletune.measure.instruments.context import without_addresses


def test_names_and_keys_as_people_type_them():
    settings = parse_instrument("supply", {"Driver": "Rigol DP832", "Port": "COM3", "settle": "200 ms"}, "f")
    assert (settings.driver, settings.port, settings.settle) == ("rigol-dp832", "COM3", 0.2)
    assert parse_instrument("meter", "PPK2", "f").trigger == 0


@pytest.mark.parametrize(
    ("role", "table", "complaint"),
    [
        ("meter", "julescope", "Did you mean 'joulescope'"),
        ("meter", {"port": "COM3"}, "needs a line such as driver.*accumulator, ppk2"),
        ("meter", ["ppk2"], "needs a line such as driver"),
        ("meter", "accumulator", r"bench\.meter\.port: this key is missing"),
        ("meter", {"driver": "accumulator", "port": "a", "sample_rate": "25 MHz"}, "Choose '20 MHz' or"),
        ("meter", {"driver": "ppk2", "triger": "D1"}, "Did you mean 'trigger'"),
        ("meter", {"driver": "ppk2", "trigger": "D8"}, "less than or equal to 7"),
        ("meter", "chipwhisperer", "cannot measure energy alone: its input is AC-coupled"),
        (
            "meter",
            {"driver": "chipwhisperer", "supply_is_ammeter": True, "ammeter": {"port": "COM5", "burden": 2}},
            "only one meter can read the current",
        ),
        ("supply", {"driver": "siglent-spd3303", "port": "a", "channel": 3}, "Choose from: 1, 2"),
        ("flasher", {"driver": "command", "flash": "tool {image}"}, "as a list"),
        ("flasher", {"driver": "command", "flash": ["tool", "{imag}"]}, "Did you mean 'image'"),
    ],
)
def test_mistakes_name_the_file_the_key_and_the_remedy(role, table, complaint):
    with pytest.raises(InputError, match=complaint) as error:
        parse_instrument(role, table, "lab.toml")
    assert str(error.value).startswith(f"lab.toml: bench.{role}")


def test_resuming_ignores_addresses_but_nothing_else():
    def identity(serial_number, port, burden):
        table = {"serial_number": serial_number, "ammeter": {"port": port, "burden": burden}}
        return without_addresses(parse_instrument("meter", {"driver": "chipwhisperer"} | table, "f"))

    assert identity(1, "COM3", 5) == identity(2, "COM4", "5 ohm") != identity(1, "COM3", 2)


def test_reading_settings_imports_no_vendors_library():
    code = """
import sys
from jouletune.measure.instruments import parse_instrument
parse_instrument("meter", "joulescope", "")
parse_instrument("meter", {"driver": "chipwhisperer", "supply_is_ammeter": True}, "")
parse_instrument("supply", {"driver": "rigol-dp832", "port": "USB0::1::2::3::INSTR"}, "")
print({"pyvisa", "joulescope", "chipwhisperer", "pyftdi", "amaranth"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
