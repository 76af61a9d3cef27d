"""The report: one HTML file that needs no network. Its one script moves the slider."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from html import escape

from ..document import Block, as_html
from .canvas import Picture
from .slider import Slider

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 76rem;
       margin: 0 auto; padding: 1rem 1.25rem 3rem; overflow-wrap: anywhere; }
h1 { font-size: 1.1rem; color: #555; margin-bottom: .25rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd; }
nav a { margin-right: 1rem; color: #0b5f96; display: inline-block; }
section:first-of-type .lead { font-size: 1.3rem; background: #eef5fa; border-left: 4px solid #0072b2;
                              padding: .8em; }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }
caption { font-weight: 600; padding-bottom: .25rem; }
th, td { padding: .2rem .9rem .2rem 0; vertical-align: top; }
thead th { border-bottom: 1px solid #999; }
tbody tr:nth-child(even) { background: #f7f7f7; }
.facts th { color: #555; font-weight: 500; white-space: nowrap; }
.facts tr { background: none !important; }
.wide { overflow-x: auto; font-size: 14px; }
.wide th, .wide td { white-space: nowrap; }
#provenance td + td { white-space: normal; }
.notes { background: #fff8e6; padding: .5rem 1rem .5rem 2rem; }
img { display: block; max-width: 100%; margin: 1.25rem 0; }
.slider input { display: block; width: 100%; margin: .5rem 0; }
.slider output { display: block; min-height: 3em; font-weight: 600; }
"""
_SCRIPT = """
for (const slider of document.querySelectorAll('.slider')) {
  const stops = JSON.parse(slider.dataset.stops), handle = slider.querySelector('input');
  handle.addEventListener('input', () => {
    const stop = stops[handle.value];
    slider.querySelector('output').textContent = stop.answer;
    slider.querySelector('.marks').innerHTML = stop.marks;
    handle.setAttribute('aria-valuetext', stop.limit);
  });
}
"""
_SCRIPT_HASH = b64encode(sha256(_SCRIPT.encode()).digest()).decode("ascii")
_POLICY = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'"


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: Sequence[Block] = ()
    pictures: Sequence[Picture] = ()
    slider: Slider | None = None


def render_page(title: str, sections: Mapping[str, Section]) -> str:
    """Writes the page's HTML. `sections` are by the name of their anchor."""
    links = "".join(f'<a href="#{anchor}">{escape(part.heading)}</a>' for anchor, part in sections.items())
    body = "\n".join(
        f'<section id="{anchor}"><h2>{escape(part.heading)}</h2>\n'
        f"{as_html(part.blocks)}{_slider(part.slider)}{''.join(map(_image, part.pictures))}</section>"
        for anchor, part in sections.items()
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1><nav>{links}</nav>\n{body}\n<script>{_SCRIPT}</script></body></html>\n"
    )


def _slider(slider: Slider | None) -> str:
    if slider is None:
        return ""
    stops = escape(json.dumps(list(map(vars, slider.stops))))
    # With autocomplete, a reload would keep the handle's place but not the answer beside it.
    last = len(slider.stops) - 1
    handle = f'<input type="range" min="0" max="{last}" value="{slider.start}" autocomplete="off">'
    return (
        f'<div class="slider" data-stops="{stops}"><label>{escape(slider.name)}{handle}</label>'
        f"{slider.frame(slider.start)}</div>\n"
    )


def _image(picture: Picture) -> str:
    content = b64encode(picture.render("png")).decode("ascii")
    description = escape(f"{picture.get_suptitle()}. {picture.get_supxlabel()}")
    return f'<img src="data:image/png;base64,{content}" alt="{description}">\n'
