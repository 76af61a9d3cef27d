"""Recordings that are archives, folders or several files, and what their producers' own tools write."""

import shutil
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from jouletune import InputError, import_capture

from .texts import pulse, rows


def write_session(path, rate, levels, volts=None):
    metadata = f"[device 1]\ncapturefile=logic-1\ntotal probes=2\nsamplerate={rate}\n"
    metadata += "total analog=1\n" * (volts is not None) + "probe1=D0\nprobe2=D1\n"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("version", "2")
        archive.writestr("metadata", metadata + "analog3=A0\n" * (volts is not None) + "unitsize=1\n")
        archive.writestr("logic-1-1", bytes(2 * level for level in levels))
        for part in range(0 if volts is None else 12):
            archive.writestr(f"analog-1-3-{part + 1}", np.array_split(np.float32(volts), 12)[part].tobytes())
    return path


def test_a_sigrok_session(tmp_path):
    levels, volts = zip(*(pulse(n, (1, 0.06), (0, 0.01)) for n in range(101)), strict=True)
    result = import_capture(
        write_session(tmp_path / "a.sr", "1 kHz", levels, volts), shunt=10, supply=3.3, trigger="D1"
    )
    assert (result.total.energy_j, *result.windows["energy_j"]) == pytest.approx((990e-6, 792e-6))


def test_an_unknown_archive_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.sal", "w") as archive:
        archive.writestr("digital-0.bin", "")
    with pytest.raises(InputError, match=r"zip archive of digital-0\.bin"):
        import_capture(tmp_path / "a.sal")


@pytest.mark.skipif(not shutil.which("sigrok-cli"), reason="sigrok-cli is not installed")
@pytest.mark.parametrize("megahertz", [0.02, 16, 24])
@pytest.mark.parametrize(
    "layout",
    [
        "",
        ":time=true",
        ":time=true:dedup=true",
        ":time=true:label=channel",
        ":trigger=true",
        ":time=true:label=off",
    ],
)
def test_what_sigrok_cli_writes(tmp_path, megahertz, layout):
    rate = round(megahertz * 1e6)
    session = write_session(tmp_path / "a.sr", rate, [0] * 100 + [1] * 2400 + [0] * 100)
    subprocess.run(["sigrok-cli", "-i", session, "-O", f"csv{layout}", "-o", tmp_path / "a.csv"], check=True)
    (window,) = import_capture(tmp_path / "a.csv", trigger="D1").windows.itertuples()
    assert (window.start_s * rate, window.duration_s * rate) == pytest.approx((100, 2400))


def test_renamed_otii_channels(tmp_path):
    current = rows('"Timestamp","Value"', lambda n: f"{n / 4000:f},{pulse(n, 0.006, 0.001)}", 101)
    (tmp_path / "a.csv").write_text(current, encoding="utf-8")
    (tmp_path / "b.csv").write_text(
        rows('"Timestamp","Value"', lambda n: f"{n / 1000:f},2.5", 26), encoding="utf-8"
    )
    with pytest.raises(InputError, match=r"Call them current\.csv, voltage\.csv"):
        import_capture(tmp_path)
    (tmp_path / "a.csv").rename(tmp_path / "current.csv")
    (tmp_path / "b.csv").rename(tmp_path / "voltage.csv")
    assert import_capture(tmp_path).total.energy_j == pytest.approx(187.5e-6)


def rocketlogger_part(first_block, blocks, rate=1000, started=0, microamps=lambda n: 2000):
    content = struct.pack(
        "<4sHHIIQH6xq8xIHH", b"%RLD", 4, 56 + 28, 10, blocks, 10 * blocks, rate, started, 0, 0, 1
    )
    content += struct.pack("<IiHH16s", 2, -6, 4, 0xFFFF, b"I1H")
    for block in range(first_block, first_block + blocks):
        content += struct.pack("<qqqq", 0, 0, 0, block * 10**10 // rate)
        content += struct.pack("<10i", *map(microamps, range(10 * block, 10 * block + 10)))
    return content


def test_a_rocketlogger_recording_in_parts(tmp_path):
    for part in range(12):
        (tmp_path / f"aes_3V_8MHz{f'_p{part}' * bool(part)}.rld").write_bytes(rocketlogger_part(5 * part, 5))
    first = tmp_path / "aes_3V_8MHz.rld"
    total = import_capture(first, supply=3).total
    assert (total.status, total.energy_j) == ("ok", pytest.approx(6e-3 * 0.599 / 0.996492))
    assert list(import_capture(tmp_path).measurements["variant"]) == ["aes"]
    assert "later part" in import_capture(tmp_path / "aes_3V_8MHz_p1.rld", supply=3).notes[0]
    (tmp_path / "aes_3V_8MHz_p11.rld").write_bytes(rocketlogger_part(55, 5, started=1))  # another recording
    assert import_capture(first, supply=3).samples == 550
    (tmp_path / "aes_3V_8MHz_p3.rld").unlink()
    assert import_capture(first, supply=3).total.status == "gapped"


def test_a_given_rate_overrules_a_rocketloggers_own(tmp_path):
    (tmp_path / "a.rld").write_bytes(rocketlogger_part(0, 1))
    assert import_capture(tmp_path / "a.rld", supply=1, rate="2 kHz").total.duration_s == pytest.approx(
        9 / 2000
    )


def test_a_rocketlogger_channel_without_a_name(tmp_path):
    (tmp_path / "a.rld").write_bytes(rocketlogger_part(0, 1).replace(b"I1H", bytes(3)))
    with pytest.raises(InputError, match="damaged header"):
        import_capture(tmp_path / "a.rld", supply=1)


def test_a_slow_rocketloggers_samples_are_points(tmp_path):
    (tmp_path / "a.rld").write_bytes(rocketlogger_part(0, 1, rate=10, microamps=lambda n: 1000 * n))
    assert import_capture(tmp_path / "a.rld", supply=1).total.energy_j == pytest.approx(
        4.5e-3 * 0.9 / 0.996492
    )


def write_jls(path, amperes, blocks_of_levels=None):
    pyjls = pytest.importorskip("pyjls")
    with pyjls.Writer(str(path)) as writer:
        writer.source_def(source_id=1, name="JS220")
        writer.signal_def(1, 1, sample_rate=100_000, data_type=pyjls.DataType.F32, name="current")
        writer.fsr(1, 0, np.float32(amperes))
        writer.utc(1, 0, 2**58)
        writer.utc(1, 100_000, 2**58 + 2**30)
        if blocks_of_levels:
            writer.signal_def(2, 1, sample_rate=100_000, data_type=pyjls.DataType.U1, name="gpi[0]")
            for first, levels in blocks_of_levels.items():
                writer.fsr(2, first, np.packbits(levels, bitorder="little"))
    return path


def test_a_jls_file_says_that_it_keeps_its_own_rate(tmp_path):
    capture = import_capture(write_jls(tmp_path / "a.jls", np.full(1001, 0.01)), supply=3, rate="2 kHz")
    assert capture.total.duration_s == pytest.approx(0.01)
    assert any("rate" in note and "is not used" in note for note in capture.notes)


def test_a_dropped_block_of_a_jls_trigger_does_not_split_its_window(tmp_path):
    levels = np.repeat([0, 1, 0, 1, 0], [8000, 20_000, 4000, 4000, 4000])
    path = write_jls(tmp_path / "a.jls", 1e-4 + 0.01 * levels, {0: levels[:14_000], 18_000: levels[18_000:]})
    windows = import_capture(path, supply=3, trigger="gpi0").windows
    assert (list(windows["status"]), list(windows["duration_s"])) == (
        ["gapped", "ok"],
        pytest.approx([0.2, 0.04]),
    )


def test_pyjls_csv_is_refused_where_its_releases_differ(tmp_path):
    path = write_jls(tmp_path / "a.jls", np.repeat([0.001, 0.01, 0.001], [7000, 35_000, 38_000]))
    subprocess.run([sys.executable, "-m", "pyjls", "csv", path, tmp_path / "a.csv"], check=True)
    with pytest.raises(InputError, match="7 or 8 samples"):
        import_capture(tmp_path / "a.csv", supply=3, rate="100 kHz", threshold="5 mA")


def test_pyjls_csv_needs_the_recordings_rate(tmp_path):
    path = write_jls(tmp_path / "a.jls", np.repeat([0.001, 0.01, 0.001], [7000, 35_000, 37_000]))
    subprocess.run([sys.executable, "-m", "pyjls", "csv", path, tmp_path / "a.csv"], check=True)
    with pytest.raises(InputError, match="recorded with rate="):
        import_capture(tmp_path / "a.csv", supply=3)
    (window,) = import_capture(
        tmp_path / "a.csv", supply=3, rate="100 kHz", threshold="5 mA"
    ).windows.itertuples()
    assert (window.duration_s, window.energy_j) == pytest.approx((0.35, 10.5e-3), rel=1e-3)
