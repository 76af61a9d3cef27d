"""A result as a document of a few blocks, shown as terminal text, Markdown or HTML.

A result's class derives from `Displayed`. `reporting` says what it looks like, by registering a function
with `document_of`, and with `figure_of` if the result is `Drawn`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from html import escape
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

from .terminal import fitted_facts, fitted_table, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 40
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Lead:
    """The answer itself."""

    text: str


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """The columns after these hold numbers, and are set flush right."""


@dataclass(frozen=True)
class Lines:
    """Text whose line breaks and indents are kept."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Notes:
    lines: Sequence[str]
    label: str = "Note"


Block = Lead | Facts | Table | Lines | Notes


class FigureOptions(TypedDict, total=False):
    """What a user may choose about any figure. docs/publishing.md explains each."""

    size: str | None
    title: str | None
    caption: str | None
    source: bool
    axes: "Axes | Sequence[Axes] | None"


@singledispatch
def document_of(result: object, *arguments: Any, **options: Any) -> list[Block]:
    """Lays a result out. Each class of result registers its own layout."""
    return [Lines([repr(result)])]


@singledispatch
def figure_of(result: object, **look: Unpack[FigureOptions]) -> "Figure":
    """Draws a result. Each class of result registers its own drawing."""
    raise NotImplementedError(f"Nothing draws a {type(result).__name__}.")


class Displayed:
    """A result that prints as text, and shows as HTML in a notebook."""

    def document(self, *arguments: Any, **options: Any) -> list[Block]:
        return document_of(self, *arguments, **options)

    def markdown(self, *arguments: Any, **options: Any) -> str:
        return as_markdown(self.document(*arguments, **options))

    def __str__(self) -> str:
        return as_text(self.document())

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading a name with two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{as_html(self.document())}</div>'


class Drawn(Displayed):
    """A result that also has a figure."""

    def figure(self, **look: Unpack[FigureOptions]) -> "Figure":
        return figure_of(self, **look)


def shortened(title: str, items: Sequence[_Item]) -> tuple[str, Sequence[_Item]]:
    """Cuts a long table to its first rows, and says so in its title."""
    if len(items) <= MOST_ROWS:
        return title, items
    return f"{title} (the first {MOST_ROWS} of {len(items):,}; the JSON has all)", items[:MOST_ROWS]


def printable(text: str) -> str:
    """Blanks control characters, so that a user's name cannot break a line or steer the terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def as_text(blocks: Sequence[Block], width: int | None = None) -> str:
    """With a `width`, tables and sentences are fitted to it. `Lines` keep their indents."""
    inner = width and width - 2
    paragraphs = []
    for block in filter(_has_content, blocks):
        match block:
            case Lead():
                lines = wrapped(printable(block.text), width)
            case Facts():
                lines = [f"  {line}" for line in fitted_facts(_printable_rows(block.rows), inner)]
            case Table():
                headings, *rows = _printable_rows([block.headings, *block.rows])
                lines = fitted_table(headings, rows, block.text_columns, inner if block.title else width)
                if block.title:
                    lines = [*wrapped(printable(block.title), width), *(f"  {line}" for line in lines)]
            case Lines():
                lines = []
                for line in map(printable, block.lines):
                    lines += wrapped(line, width, " " * (len(line) - len(line.lstrip()) + 2))
            case Notes():
                notes = (printable(f"{block.label}: {line}") for line in block.lines)
                lines = [line for note in notes for line in wrapped(note, width, "  ")]
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)


def _printable_rows(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    return [list(map(printable, row)) for row in rows]


def as_markdown(blocks: Sequence[Block]) -> str:
    paragraphs = []
    for block in filter(_has_content, blocks):
        match block:
            case Lead():
                paragraphs.append(f"**{_escaped(block.text)}**")
            case Facts():
                items = [f"- {_escaped(name)}: {_escaped(text)}" for name, text in block.rows]
                paragraphs.append("\n".join(items))
            case Table():
                # Cells are not padded: a pull request's comment has a limit on its length.
                rule = [
                    ":--" if side == "left" else "--:" for side in _sides(block.headings, block.text_columns)
                ]
                headings, *rows = (map(_escaped, cells) for cells in (block.headings, *block.rows))
                lines = [f"| {' | '.join(cells)} |" for cells in (headings, rule, *rows)]
                paragraphs += [_escaped(block.title), "\n".join(lines)]
            case Lines():
                paragraphs.append("  \n".join(_escaped(line.strip()) for line in block.lines))
            case Notes():
                paragraphs += [f"> {_escaped(line)}" for line in block.lines]
    return "\n\n".join(filter(None, paragraphs))


def _has_content(block: Block) -> bool:
    return isinstance(block, Lead) or bool(block.rows if isinstance(block, Facts | Table) else block.lines)


def _sides(cells: Sequence[str], text_columns: int) -> list[str]:
    return ["left" if index < text_columns else "right" for index in range(len(cells))]


def _escaped(text: str) -> str:
    """Keeps a name text in Markdown: no link, tag, cell border, emphasis or mention."""
    text = re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", printable(text))
    return escape(text, quote=False).replace("@", "@&#8203;").replace("://", ":&#8203;//")


def as_html(blocks: Sequence[Block]) -> str:
    parts = []
    for block in filter(_has_content, blocks):
        match block:
            case Lead():
                parts.append(f'<p class="lead"><strong>{_text(block.text)}</strong></p>')
            case Facts():
                rows = "".join(
                    f"<tr>{_cell('th', name)}{_cell('td', value)}</tr>" for name, value in block.rows
                )
                parts.append(f'<table class="facts">{rows}</table>')
            case Table():
                caption = f'<caption style="text-align:left">{_text(block.title)}</caption>'
                head = f"<thead>{_row('th', block.headings, block.text_columns)}</thead>"
                body = "".join(_row("td", row, block.text_columns) for row in block.rows)
                parts.append(f'<div class="wide"><table>{caption}{head}<tbody>{body}</tbody></table></div>')
            case Lines():
                text = "\n".join(map(_text, block.lines))
                parts.append(f'<p style="white-space:pre-wrap">{text}</p>')
            case Notes():
                items = "".join(f"<li>{_text(line)}</li>" for line in block.lines)
                parts.append(f'<ul class="notes">{items}</ul>')
    return "\n".join(parts)


def _row(tag: str, cells: Sequence[str], text_columns: int) -> str:
    sides = _sides(cells, text_columns)
    return f"<tr>{''.join(_cell(tag, cell, side) for cell, side in zip(cells, sides, strict=True))}</tr>"


def _cell(tag: str, text: str, side: str = "left") -> str:
    return f'<{tag} style="text-align:{side}">{_text(text)}</{tag}>'


def _text(text: str) -> str:
    return escape(printable(text))
