import subprocess
import sys
from pathlib import Path

import jouletune

_TAGS = Path(__file__).parents[1] / "fixtures" / "codesign.csv"
_TWO = ["codesign-comb2", "codesign-coprocessor"]


def test_tags_are_drawn_beside_the_published_chips():
    figure = jouletune.plot(_TAGS, area="18 kGE", deadline="250 ms", variant=_TWO)
    time, energy = (
        {line.get_label().strip(): tuple(line.get_xydata()[0]) for line in axes.lines}
        for axes in figure["area-authenticate-ecc"].axes
    )
    best = jouletune.solve(_TAGS, variant=["codesign-coprocessor"]).best
    assert time["chosen"] == time["codesign-coprocessor"] == (best.area_ge, best.latency_s)
    assert "codesign-comb2 (infeasible)" in time
    assert time["Höller: coprocessor and ISE"] == (6180, 2.8e6 / 13.56e6)
    assert energy["Sinha Roy: K-283, no RAM"] == (4323, 9.56e-6)


def test_only_a_tag_loads_the_silicon_modules():
    script = (
        "import sys; from jouletune import plot, report, sweep; print('jouletune.silicon' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
