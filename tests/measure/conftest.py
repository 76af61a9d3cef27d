import pytest

from ..common import ADLER

STOP_WATCHDOG = [0x40B2, 0x5A80, 0x015C]
OUTPUT_P1_0 = [0xC3D2, 0x0202, 0xD3D2, 0x0204]
RAISE, LOWER, HALT = [0xD3D2, 0x0202], [0xC3D2, 0x0202], [0x3FFF]


@pytest.fixture
def copy_of_template():
    """Copies the checksum workload. A keyword is a file's stem, with a text and its replacement."""

    def copy(folder, **replacements):
        folder.mkdir()
        for file in ADLER.glob("*.*"):
            (folder / file.name).write_bytes(file.read_bytes())
        for stem, (old, new) in replacements.items():
            (file,) = folder.glob(f"{stem}.*")
            assert old in file.read_text(encoding="utf-8")
            file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        return str(folder)

    return copy


@pytest.fixture
def counting_image(tmp_path):
    """Makes a TI-TXT image that pulses P1.0 around a counted loop, once for each count, at its reset clock.

    By TI's tables a window takes 3 cycles a pass, 2 to load the count and 4 to lower the pin.
    """

    def make(*counts, ending=HALT):
        words = STOP_WATCHDOG + OUTPUT_P1_0
        for count in counts:
            words += [*RAISE, 0x403F, count, 0x831F, 0x23FE, *LOWER]
        code = b"".join(word.to_bytes(2, "little") for word in words + ending)
        path = tmp_path / "counting.txt"
        lines = "\n".join(code[start : start + 16].hex(" ").upper() for start in range(0, len(code), 16))
        path.write_text(f"@5C00\n{lines}\n@FFFE\n00 5C\nq\n", encoding="utf-8")
        return path

    return make
