"""SVG elements. They carry attributes and no style sheet, which slides, mail and notebooks all keep."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple


class Drawing(NamedTuple):
    """Markup that lies between (0, 0) and (width, height)."""

    width: float
    height: float
    svg: str


NOTHING = Drawing(0, 0, "")


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    """The one way that users' words get into a picture, besides `tooltip`."""
    return f'<text x="{x:g}" y="{y:g}"{attributes}>{escape(words, quote=False)}</text>'


def lines(x: float, y: float, step: float, rows: Sequence[str], attributes: str = "") -> str:
    return "".join([text(x, y + step * index, row, attributes) for index, row in enumerate(rows)])


def tooltip(words: str) -> str:
    return f"<title>{escape(words, quote=False)}</title>"


def block(x: float, y: float, width: float, height: float, fill: str, attributes: str = "") -> str:
    return f'<rect x="{x:.1f}" y="{y:g}" width="{width:.1f}" height="{height:g}" fill="{fill}"{attributes}/>'


def moved(x: float, y: float, svg: str, attributes: str = "") -> str:
    return f'<g transform="translate({x:.1f} {y:.1f})"{attributes}>{svg}</g>'
