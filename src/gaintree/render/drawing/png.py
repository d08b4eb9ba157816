"""A picture as pixels."""

import math
from xml.etree import ElementTree

import resvg_py

from gaintree.errors import GaintreeError
from gaintree.render.drawing.fonts import covering_faces
from gaintree.render.drawing.shapes import Drawing
from gaintree.render.drawing.svg import document

_ZOOM = 2.0  # sharp on a projector and in print
_MOST_PIXELS, _LONGEST_SIDE = 64e6, 30_000


def to_png(drawing: Drawing, lang: str, font: str | None) -> bytes:
    width, height, _ = drawing
    zoom = min(_ZOOM, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
    if zoom < 1:
        raise GaintreeError(
            f"The picture is {width:,} by {height:,} pixels, too large for a PNG. "
            "Draw fewer levels with --depth (max_depth= in Python), or save it as .svg."
        )
    texts = ElementTree.fromstring(f"<g>{drawing.svg}</g>").iter("text")
    faces = covering_faces("".join(element.text or "" for element in texts), font)
    return resvg_py.svg_to_bytes(
        svg_string=document(drawing, lang, [face.family for face in faces]),
        zoom=zoom,
        skip_system_fonts=True,
        font_files=list(dict.fromkeys(face.path for face in faces)),
    )
