import json
import os
import re
import shutil
import subprocess
from html import escape, unescape

import pytest

import jouletune
from jouletune.runs import write_run

from ..common import run_cli
from ..tuning.synthetic import flag, near, saved, sweep_table

NAME = '<img src=x onerror="document.title=1"><script>document.title=2</script> $x^$ &amp;'
_GOOD = sweep_table().assign(variant=NAME)
TABLE = flag(_GOOD, near(_GOOD, 22), "clipped")
SECTIONS = ["answer", "slider", "curves", "pareto", "fits", "flagged", "provenance"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The report forbids any script but its own, so a frame around it looks at what the browser made of it.
FRAME = """<iframe style="width: 420px; height: 800px" onload="const page = this.contentDocument;
  document.body.textContent = JSON.stringify({
    sections: [...page.querySelectorAll('section')].map(section => section.id),
    widths: [...page.images].map(image => image.naturalWidth),
    scripts: page.scripts.length,
    lead: page.querySelector('.lead').textContent,
    leadTop: page.querySelector('.lead').getBoundingClientRect().top,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    stops: [null, 0, 120].map(place => {
      const handle = page.querySelector('.slider input');
      if (place !== null) { handle.value = place; handle.dispatchEvent(new Event('input')); }
      const ring = page.querySelector('.marks circle');
      const text = page.querySelector('output').textContent;
      return [text, ring.cx.baseVal.value, ring.getBoundingClientRect().width];
    }),
  })" srcdoc="PAGE"></iframe>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_run(folder / "run", TABLE, {"note": NAME})
    answer = jouletune.report(folder / "run", folder / "report.html", deadline="1/6 s")
    assert answer.feasible and "<script>" not in answer._repr_html_()
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_page_is_whole_and_names_stay_text(page):
    assert re.findall(r'<section id="(\w+)"', page) == SECTIONS
    assert all(target.startswith(("data:", "#")) for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<script") == 1
    assert escape(NAME) in page.partition('id="provenance"')[2]
    assert "3 of 111 windows are flagged" in page


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_a_browser_shows_the_answer_first_even_on_a_phone(page, tmp_path):
    frame = tmp_path / "frame.html"
    frame.write_text('<meta charset="utf-8">' + FRAME.replace("PAGE", escape(page)), encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    shown = subprocess.run([CHROMIUM, *flags, "--dump-dom", frame.as_uri()], capture_output=True, timeout=180)
    seen = json.loads(unescape(re.search(r"<body>(.*)</body>", shown.stdout.decode(), re.S)[1]))
    assert (seen["sections"], seen["scripts"], seen["overflow"]) == (SECTIONS, 1, 0)
    assert len(seen["widths"]) == 3 and min(seen["widths"]) > 1000
    assert seen["lead"].startswith(NAME) and seen["leadTop"] < 300
    (given, given_x, width), (tightest, tightest_x, _), (looser, looser_x, _) = seen["stops"]
    assert given.startswith(f"Deadline 166.7 ms: {NAME} at ") and width > 0
    assert tightest_x < min(given_x, looser_x)
    for text in (given, tightest, looser):
        best = jouletune.solve(TABLE, deadline=text.partition(":")[0].removeprefix("Deadline ")).best
        volts, megahertz = re.search(r" at ([\d.]+) V and ([\d.]+) MHz", text).groups()
        assert (best.supply_v, best.frequency_hz) == (
            float(volts),
            pytest.approx(float(megahertz) * 1e6, rel=0.01),
        )


@pytest.mark.parametrize("status", ["ok", "clipped"])
def test_an_infeasible_question_still_gets_its_page(tmp_path, status):
    path = saved(sweep_table(keys=(1,)).assign(status=status), tmp_path)
    assert run_cli("report", path, "--energy", "1 uJ", "--out", tmp_path / "report.html").exit_code == 1
    assert "No setting meets energy 1 uJ" in (tmp_path / "report.html").read_text(encoding="utf-8")
