"""The rule for row identifiers, which predict their own table perfectly and nothing else."""

import re

import numpy as np

from gaintree.data.cells import Cells, Coded, Numbers, from_numbers, is_missing
from gaintree.schema import Kind

# Text is an identifier, whatever its name, when this many cells are filled and this part of them differ.
_ENOUGH_TO_TELL = 30
_NEARLY_ALL = 0.9

_NAMES = re.compile(
    r"""
    (?i: (.*[\W_])? (id|uuid|guid) | id[\W_].*
       | (row|record|serial|case|sample)[\W_]?(id|no\.?|nr|num|number|index|names?)
       | index | idx | row | no\.? | nr\.? | \#
       | unnamed:\ ?\d+ | __unnamed__\d+ | __index_level_\d+__ | )
    | .*[a-z0-9](Id|ID) | .*[^\x00-\x7f](?i:id)(?<=[\u3400-\u9fff]..)
    | .*(编号|序号|編號|序號|学号|工号|流水号|单号)
    """,
    re.VERBOSE,
)


def named_like_identifier(name: str) -> bool:
    return _NAMES.fullmatch(name.strip()) is not None


def is_identifier(name: str, cells: Cells) -> bool:
    if isinstance(cells, Numbers):
        return cells.kind is Kind.NUMERIC and named_like_identifier(name) and _distinct_whole_numbers(cells)
    if cells.ordered or len(cells.values) < 2:
        return False
    named = named_like_identifier(name)
    if not named and len(cells.values) < _NEARLY_ALL * _ENOUGH_TO_TELL:
        return False
    filled, distinct = _filled_and_distinct(cells)
    if named and filled == distinct > 1:
        return True
    is_text = any(isinstance(value, str | bytes) for value in cells.values)
    return is_text and filled >= _ENOUGH_TO_TELL and distinct >= _NEARLY_ALL * filled


def _filled_and_distinct(coded: Coded) -> tuple[int, int]:
    counts = np.bincount(coded.codes.astype(np.intp) + 1, minlength=len(coded.values) + 1)[1:]
    counts = counts[~np.fromiter(map(is_missing, coded.values), np.bool_, len(coded.values))]
    return int(counts.sum()), int(np.count_nonzero(counts))


def _distinct_whole_numbers(numbers: Numbers) -> bool:
    """A column of fractions is a measurement, even if it is called "index"."""
    coded = from_numbers(numbers)
    filled, distinct = _filled_and_distinct(coded)
    return filled == distinct > 1 and all(is_missing(value) or value % 1 == 0 for value in coded.values)
