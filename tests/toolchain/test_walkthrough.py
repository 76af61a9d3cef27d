"""docs/your-firmware.md, followed to the letter in an empty folder."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd

from ..common import edit

PAGE = (Path(__file__).parents[2] / "docs" / "your-firmware.md").read_text(encoding="utf-8")


def test_a_crc_32_from_init_to_an_answer(command_line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    init, sweep, solve, profile = (
        shlex.split(line) for line in re.findall(r"```sh\njouletune (.*)\n```", PAGE)
    )
    assert command_line(*init).exit_code == 0
    code = Path("crc/work.c")
    template = re.search(r"static uint32_t compute.*?\n}\n", code.read_text(encoding="utf-8"), re.S)[0]
    edit(code, template, re.search(r"```c\n(.*?)```", PAGE, re.S)[1])
    edit(Path("crc/check.py"), "zlib.adler32", "zlib.crc32")

    assert command_line(*sweep).exit_code == 0
    rows = pd.read_csv("crc/run/measurements.csv")
    assert set(rows["status"]) == {"ok"}
    assert set(rows["variant"]) == {"crc", "crc:fast=false", "crc:optimise=Os", "crc:fast=false:optimise=Os"}
    best = json.loads(command_line(*solve, "--json").stdout)["best"]
    assert "fast=false" not in best["variant"]
    assert best["latency_s"] <= 0.002
    assert "times the energy" in command_line(*profile).stdout
