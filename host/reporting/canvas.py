"""What all figures share: their frame, axes in engineering units, captions, and saving."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from ..document import printable
from ..files import format_of, write_outputs

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "d", "h", "1", "2", "+", "3")
GREY = COLOURS[-1]
LIMIT_COLOUR = "#B2182B"
_MOST_LEGEND_ENTRIES = 27
FONT_SIZE = 9.5
_rendering = threading.RLock()  # the filters of warnings and the type of font belong to the whole process
_TRUETYPE = 42
_TIME_UNITS = (("days", 86400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0), ("ms", 1e-3), ("us", 1e-6))


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Embeds TrueType fonts in a PDF: publishers refuse matplotlib's default, Type 3."""
        with _rendering:
            font_type = matplotlib.rcParams["pdf.fonttype"]
            matplotlib.rcParams["pdf.fonttype"] = _TRUETYPE
            try:
                super().savefig(*arguments, **options)
            finally:
                matplotlib.rcParams["pdf.fonttype"] = font_type

    def render(self, file_format: str) -> bytes:
        return _rendered(self, file_format)

    def _repr_png_(self) -> bytes:
        return self.render("png")


@contextmanager
def drawing(
    title: str, caption: str, size: tuple[float, float], *, whole_caption: bool = False
) -> Iterator[Picture]:
    """Yields a figure whose text is never mathematics. Then its first axes' labels become the legend."""
    figure = Picture(figsize=size, dpi=120, layout="constrained")
    figure.suptitle(clipped(title, 100), fontweight="bold")
    most_lines = None if whole_caption else 4
    lines = textwrap.wrap(printable(caption), int(size[0] * 15.5), max_lines=most_lines, placeholder=" ...")
    figure.supxlabel("\n".join(lines), fontsize=8.5, color="#444444")
    yield figure
    if entries := legend_entries(figure.axes[0]):
        figure.legend(
            entries.values(),
            entries.keys(),
            loc="outside right center",
            frameon=False,
            fontsize=FONT_SIZE,
            handlelength=3,
        )
    keep_as_text(figure.findobj(Text), FONT_SIZE)


def legend_entries(axes: Axes) -> dict[str, Artist]:
    handles, labels = axes.get_legend_handles_labels()
    entries = dict(zip(map(str.strip, labels), handles, strict=True))
    return dict(list(entries.items())[:_MOST_LEGEND_ENTRIES])


def keep_as_text(texts: Iterable[Text], usual_size: float | None = None) -> None:
    """Turns mathematics off in each text: matplotlib's settings belong to the caller and all its threads."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        if usual_size and text.get_fontsize() == matplotlib.rcParams["font.size"]:
            text.set_fontsize(usual_size)


def dashes(index: int) -> str | tuple[int, tuple[float, ...]]:
    """Line styles that differ in grey: solid, dashed, dotted, then a dash with ever more dots."""
    if index < 3:
        return ("-", (0, (4, 1.5)), (0, (1, 1)))[index]
    return 0, (5, 1, *(1, 1) * (index - 2))


def chip_colours(chips: Iterable[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(chips), cycle(COLOURS)))


def clipped(text: str, width: int) -> str:
    text = printable(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def legend_label(name: str) -> str:
    """Fits a name to the legend. The space keeps matplotlib from hiding one that starts with `_`."""
    return f" {clipped(name, 44)}"


def label_axis(axis: Axis, name: str, unit: str) -> None:
    """Names an axis, with ticks in engineering units. Call it after drawing, when its range is known."""
    axis.set_label_text(name)
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        steps = (1.0,) if high > 1000 * low else (1.0, 3.0) if high > 100 * low else (1.0, 2.0, 5.0)
        axis.set_major_locator(LogLocator(subs=steps) if high > 6 * low else MaxNLocator(5))
        axis.set_minor_formatter(NullFormatter())
    else:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(EngFormatter(unit, usetex=False, useMathText=False))


def time_unit(span_s: float) -> tuple[str, float]:
    """Chooses the largest unit of which an axis spans a few. Returns its name, and its length in seconds."""
    return next((unit for unit in _TIME_UNITS if span_s >= 3 * unit[1]), _TIME_UNITS[-1])


def tidy(axes: Axes) -> None:
    axes.grid(color="#e4e4e4", linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def file_stems(names: Sequence[str]) -> list[str]:
    """Names that any file system takes, and that differ even where case is ignored."""
    stems: list[str] = []
    for name in names:
        stem = base = re.sub(r"[^A-Za-z0-9+]+", "-", name).strip("-")[:100].lower()
        copy = 1
        while stem in stems:
            copy += 1
            stem = f"{base}-{copy}"
        stems.append(stem)
    return stems


def save_pictures(pictures: Mapping[Path, Figure]) -> None:
    """Writes each figure in the format that its path ends in. All are drawn before the first is written."""
    write_outputs({path: _rendered(picture, format_of(path)) for path, picture in pictures.items()})


def _rendered(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    with _rendering, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(content, format=file_format)
    return content.getvalue()
