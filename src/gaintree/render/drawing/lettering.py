"""The room that text takes, known without the reader's font."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

FAMILIES = (
    "Helvetica Neue",
    "Arial",
    "Liberation Sans",
    "Noto Sans",
    "PingFang SC",
    "Microsoft YaHei",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
)
FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")

# Widths in ems, generous enough that a box's padding also takes the widest common fallback, DejaVu Sans.
_NARROW_TO_WIDE = {
    "ijlI'": 0.28,
    " .,:;!|/\\f": 0.32,
    "rt()[]-": 0.39,
    "cszkvxy?_*": 0.54,
    "w<>=+#&^~≤≥±": 0.8,
    "mMW%@…": 0.96,
}
_EMS = {character: ems for characters, ems in _NARROW_TO_WIDE.items() for character in characters}
_BOLD = 1.09
_AFTER_A_WORD = re.compile(r"(?<=[ _/\-，、])")


@cache
def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    if character.isascii():
        return 0.72 if character.isupper() else 0.61
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.3 if category == "So" else 1.02  # emoji are wider than Chinese
    return {"Ll": 0.7, "Lu": 0.86}.get(category, 1.0)


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, bold: bool = False) -> float:
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1.0)


def _fragments(piece: str, room: float, size: float) -> Iterator[str]:
    """The piece whole if it fits a line, or else its words, and the characters of a word that does not."""
    if text_width(piece, size) <= room:
        yield piece
        return
    for word in _AFTER_A_WORD.split(piece):
        yield from [word] if text_width(word, size) <= room else word


def wrap(pieces: Iterable[str], room: float, size: float) -> list[str]:
    """Lines no wider than `room`, broken between the pieces wherever that is enough."""
    lines, used = [""], 0.0
    for piece in pieces:
        for fragment in _fragments(piece, room, size):
            if used and used + text_width(fragment.rstrip(), size) > room:
                lines.append("")
                used = 0.0
            lines[-1] += fragment
            used += text_width(fragment, size)
    return [line.rstrip() for line in lines]
