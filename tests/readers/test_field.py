import pandas as pd
import pytest

from jouletune.errors import InputError
from jouletune.readers.field import read_field


@pytest.mark.parametrize("headings", ["Max range (m),Power (uW)", "Distance (m),Min power (uW)"])
def test_a_qualified_heading_still_names_its_column(tmp_path, headings):
    (tmp_path / "field.csv").write_text(f"{headings}\n1,400\n2,100\n")
    _, distances_m, powers_w = read_field(tmp_path / "field.csv", None)
    assert list(distances_m) == [1, 2]
    assert list(powers_w) == pytest.approx([400e-6, 100e-6])


def test_an_empty_frame_is_not_taken_for_one_with_hidden_rows():
    with pytest.raises(InputError, match="has 0 rows"):
        read_field(pd.DataFrame(columns=["distance (m)", "power (uW)"]), None)
