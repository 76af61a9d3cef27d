"""What a user may choose about a figure: its size, its words, and the axes that it is drawn on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from ..document import FigureOptions
from ..errors import InputError, suggest
from ..options import option

_INCH_CM = 2.54


@dataclass(frozen=True)
class PageSize:
    """The room that a figure has on a page or a slide. Lengths are in inches."""

    width: float
    panel_height: float
    font_size: float
    stacks_panels: bool = False


PAGE_SIZES = {
    "column": PageSize(8.5 / _INCH_CM, 1.9, 8, stacks_panels=True),
    "two-columns": PageSize(17.8 / _INCH_CM, 2.6, 8),
    "slide": PageSize(25.4 / _INCH_CM, 2.9, 13),
}


@dataclass(frozen=True)
class Look:
    """The user's choices for a figure. What is None is left to the figure."""

    size: PageSize | None = None
    title: str | None = None
    caption: str | None = None
    says_source: bool = True
    names: Mapping[str, str] = field(default_factory=dict)
    """What to call a variant, by its name in lower case."""
    axes: Sequence[Axes] = ()

    @property
    def stacks_panels(self) -> bool:
        return self.size is not None and self.size.stacks_panels

    def name(self, label: str, variant: str | None) -> str:
        """A design's label, with the user's name for its variant."""
        name = self.names.get((variant or "").casefold())
        return label.replace(variant, name, 1) if variant and name else label


ON_SCREEN = Look()


def choose_look(panels: Sequence[int] = (1,), **chosen: Unpack[FigureOptions]) -> Look:
    """Checks the user's choices. `panels` are the numbers of axes on which the figure can be drawn."""
    for name in chosen.keys() - FigureOptions.__annotations__.keys():
        raise InputError(f"A figure has no option '{name}'. {suggest(name, FigureOptions.__annotations__)}")
    size, axes, caption = chosen.get("size"), chosen.get("axes"), chosen.get("caption")
    if size is not None and size not in PAGE_SIZES:
        raise InputError(f"No size is called {size!r}. Choose from: {', '.join(PAGE_SIZES)}.")
    own = [] if axes is None else list(np.ravel(np.asarray(axes, dtype=object)))
    if axes is not None:
        if len(own) not in panels or not all(isinstance(panel, Axes) for panel in own):
            counts = " or ".join(map(str, panels))
            raise InputError(f"{option('axes')} takes {counts} matplotlib Axes for this figure.")
        if size or caption:
            raise InputError("With axes=, the figure is yours to finish. Leave out size and caption.")
    page = PAGE_SIZES[size] if size else None
    return Look(page, chosen.get("title"), caption, chosen.get("source", True), axes=own)
