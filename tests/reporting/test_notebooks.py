from pathlib import Path

import pytest

from jouletune.resources import resource_folder

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

# Notebook -> what its outputs must say.
EXPECTED = {
    "reproducing-the-paper": ["Table 3", "2.945 MHz to 12 MHz", "9.349 MHz to 25 MHz"],
    "choosing-a-curve-and-a-comb": ["secp384r1-software", "secp256k1-mpy32", "nistp256-mpy32:depth="],
    "choosing-a-design-point": ["Confirmed.", "Any one of these changes would do", "race to sleep"],
    "sizing-a-harvester": ["Least capacitor", "Over the log", "The field allows", "The battery lasts"],
    "surveying-the-design-space": ["p192-ladder-f233 at", "infeasible: security", "coprocessor and ISE"],
    "how-long-a-battery-lasts": ["sleep in lpm3", "1 regressed", "Choose node:clock=4MHz:sleep=lpm3"],
    "choosing-a-tag": ["codesign-wide", "The field allows", "infeasible: deadline"],
    "running-from-a-capacitor": ["finishes in", "can never finish", "Published: Pendl"],
}
# Its sweep synthesises nine chips, so stored rows of that sweep take its place.
_STORED_TAGS = Path(__file__).parents[1] / "fixtures" / "codesign.csv"


@pytest.mark.long_but("choosing-a-tag")
@pytest.mark.parametrize("name", EXPECTED)
def test_a_notebook_runs_from_top_to_bottom_outside_the_checkout(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(resource_folder("notebooks") / f"{name}.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    for cell in notebook.cells:
        if cell.source.startswith("tags = jouletune.sweep("):
            cell.source = f"tags = {str(_STORED_TAGS)!r}"
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=900)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    text = "".join(data.get("text/html", "") for data in shown)
    assert [phrase for phrase in EXPECTED[name] if phrase not in text] == []
    assert "cannot power" not in text
    assert any("image/png" in data for data in shown)
