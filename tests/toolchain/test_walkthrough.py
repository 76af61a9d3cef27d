"""The steps of docs/your-firmware.md in an empty folder, with a CRC-32 as the reader's function."""

import json
import re
from pathlib import Path

import pandas as pd

from ..common import edit

CRC_32 = """
static uint32_t compute(const uint8_t *data, size_t length) {
    uint32_t crc = 0xFFFFFFFF;
    for (size_t i = 0; i < length; i++) {
        crc ^= data[i];
#if OPTION_FAST
        static const uint32_t table[16] = {
            0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
            0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C, 0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
#else
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
        }
#endif
    }
    return ~crc;
}
"""


def test_a_crc_32_from_init_to_an_answer(command_line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command_line("init", "crc").exit_code == 0
    code = Path("crc/work.c")
    template = re.search(r"static uint32_t compute.*?\n}\n", code.read_text(encoding="utf-8"), re.S)[0]
    edit(code, template, CRC_32)
    edit(Path("crc/check.py"), "zlib.adler32", "zlib.crc32")

    assert command_line("sweep", "crc/sweep.toml", "--out", "crc/run").exit_code == 0
    rows = pd.read_csv("crc/run/measurements.csv")
    assert set(rows["status"]) == {"ok"}
    assert set(rows["variant"]) == {"crc", "crc:fast=false", "crc:optimise=Os", "crc:fast=false:optimise=Os"}
    best = json.loads(command_line("solve", "crc/run", "--deadline", "2 ms", "--json").stdout)["best"]
    assert "fast=false" not in best["variant"]
    assert best["latency_s"] <= 0.002
    assert "times the energy" in command_line("profile", "crc:fast=false", "crc").stdout
