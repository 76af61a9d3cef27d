"""The frame of `plot`'s figures: on the screen, at a paper's or a slide's size, or on the user's axes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self, cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ..document import printable
from ..mcu.description import corrections
from ..tuning.jobs import FittedJob
from . import wording
from .canvas import FONT_SIZE, Picture, drawing, keep_as_text, legend_entries
from .look import Look, PageSize

_SMALLEST_FONT = 6
_GAP = 0.06  # inches
_MOST_LEGEND_COLUMNS = 6
_PRINT_DPI = 300


@dataclass(frozen=True)
class Words:
    """A figure's own title and caption, and where its numbers came from."""

    title: str
    caption: str
    sources: str
    corrected_from: Sequence[str]
    chips: Sequence[str | None] = ()

    @classmethod
    def about(cls, jobs: Sequence[FittedJob], title: str, caption: str) -> Self:
        """Takes the sources, corrections and chips from the jobs that are drawn."""
        sources = ", ".join(dict.fromkeys(job.design.source for job in jobs))
        chips = [job.design.mcu for job in jobs]
        return cls(title, caption, sources, corrections(job.mcu for job in jobs), chips)


@contextmanager
def sheet(
    words: Words,
    look: Look,
    screen_size: tuple[float, float],
    panels: int = 1,
    lines: int = 0,
    *,
    over_one_axis: bool = False,
) -> Iterator[list[Axes]]:
    """Yields the panels. Those that list names, one under another, are as tall as their `lines` need.

    `over_one_axis` stacks low panels at any size, with one horizontal axis for all.
    """
    shape = (panels, 1) if over_one_axis or look.stacks_panels else (1, panels)
    title = look.title
    if title is None:
        title = words.title + (f" ({words.sources})" if look.says_source else "")
    origin = wording.source_text(words.sources, words.corrected_from, words.chips)
    source = f"Source: {origin}." if look.says_source else ""
    caption = f"{source} {words.caption if look.caption is None else look.caption}".strip()
    if look.axes:
        earlier = {id(text) for axes in look.axes for text in axes.texts}
        yield list(look.axes)
        _finish_on_axes(look, words, earlier)
    elif look.size is None:
        with drawing(title, caption, screen_size, whole_caption=look.caption is not None) as figure:
            yield list(figure.subplots(*shape, sharex=over_one_axis, squeeze=False).flat)
    else:
        figure = Picture(figsize=(look.size.width, 1), dpi=_PRINT_DPI, layout="constrained")
        yield list(figure.subplots(*shape, sharex=over_one_axis, squeeze=False).flat)
        font_inches = look.size.font_size / 72
        axis_lines = 3.6 if look.stacks_panels else 7.5  # side by side, the numbers stand on end
        panel_height = font_inches * (1.1 * lines + axis_lines) if lines else look.size.panel_height
        if panels == 1:
            panel_height *= 1.2
        elif over_one_axis and not lines:
            panel_height *= 1.7 / panels
        _finish_at_size(figure, look.size, title, caption, shape[0] * panel_height)


def figure_of_panels(panels: Sequence[Axes]) -> Picture:
    """Finds the panels' figure. On the user's axes it is the user's own, which nothing here renders."""
    return cast(Picture, panels[0].figure.figure)


def share_y(panels: Sequence[Axes], look: Look) -> None:
    """Gives the panels one vertical axis, unless they are the user's."""
    if look.axes:
        return
    for axes in panels[1:]:
        axes.sharey(panels[0])
        axes.tick_params(axis="y", which="both", labelleft=look.stacks_panels)


def _finish_on_axes(look: Look, words: Words, earlier: set[int]) -> None:
    """Adds legend, title and source to the user's axes. The texts that were there `earlier` are theirs."""
    first = look.axes[0]
    ours = [text for axes in look.axes for text in axes.texts if id(text) not in earlier]
    if entries := legend_entries(first):
        ours += first.legend(entries.values(), entries.keys(), fontsize="x-small").get_texts()
    if look.title:
        ours.append(first.set_title(printable(look.title)))
    if look.says_source:
        mark = words.sources + (", corrected from readings" if words.corrected_from else "")
        for axes in look.axes:
            ours.append(
                axes.text(
                    1.01, 0, mark, transform=axes.transAxes, fontsize="x-small", rotation=90, va="bottom"
                )
            )
    keep_as_text(ours)


def _finish_at_size(figure: Picture, size: PageSize, title: str, caption: str, panels_height: float) -> None:
    """From the bottom: caption, legend, panels and title. The figure grows, so that none is squeezed."""
    scale = size.font_size / FONT_SIZE
    keep_as_text(figure.findobj(Text), FONT_SIZE)
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()) * scale, _SMALLEST_FONT))
    for axes in figure.axes:
        numbers = axes.xaxis.get_major_ticks()[0].label1.get_fontsize()
        axes.tick_params(axis="x", labelsize=min(float(numbers), size.font_size * 0.85))
    for line in figure.findobj(Line2D):
        line.set_markersize(line.get_markersize() * scale)
    small, room = size.font_size * 0.875, size.width - 2 * _GAP
    below = figure.supxlabel("", y=0, va="bottom", fontsize=small, color="#333333")
    above = figure.suptitle("", y=1, va="top", fontsize=size.font_size, fontweight="bold")
    keep_as_text([below, above])
    caption_top = _fill(figure, below, caption, room) + 2 * _GAP
    title_height = _fill(figure, above, title, room) + _GAP
    legend_height, place_legend = _add_legend(figure, small, room)
    bottom = caption_top + legend_height
    height = bottom + panels_height + title_height
    figure.set_figheight(height)
    below.set_y(_GAP / height)
    above.set_y(1 - _GAP / height)
    place_legend((0.5, caption_top / height))
    figure.set_layout_engine("constrained", rect=(0, bottom / height, 1, panels_height / height))


def _fill(figure: Figure, text: Text, words: str, room: float) -> float:
    """Breaks the words into lines no wider than `room`, and returns their height."""
    lines: list[str] = []
    for word in printable(words).split():
        text.set_text(f"{lines[-1]} {word}" if lines else word)
        if lines and text.get_window_extent().width <= room * figure.dpi:
            lines[-1] = text.get_text()
        else:
            lines.append(word)
    text.set_text("\n".join(lines))
    return text.get_window_extent().height / figure.dpi if lines else 0.0


def _add_legend(
    figure: Figure, font_size: float, room: float
) -> tuple[float, Callable[[tuple[float, float]], None]]:
    """In as many columns as fit. Returns its height, and a function that moves it."""
    entries = legend_entries(figure.axes[0])
    for columns in range(min(len(entries), _MOST_LEGEND_COLUMNS), 0, -1):
        legend = figure.legend(
            entries.values(),
            entries.keys(),
            loc="lower center",
            ncols=columns,
            frameon=False,
            fontsize=font_size,
            borderaxespad=0,
            columnspacing=1,
            handlelength=3,
        )
        keep_as_text(legend.get_texts())
        box = legend.get_window_extent()
        if box.width <= room * figure.dpi or columns == 1:
            return box.height / figure.dpi, legend.set_bbox_to_anchor
        legend.remove()
    return 0.0, lambda _: None
