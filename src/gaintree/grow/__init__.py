"""The one grower: `prepare` sorts a table once, and `grow` makes a tree from all or some of its rows."""

from gaintree.grow.examination import Candidate, Examination, examine
from gaintree.grow.grower import grow, grow_fold, grow_once
from gaintree.grow.preparation import Prepared, prepare
from gaintree.grow.settings import Settings

__all__ = [
    "Candidate",
    "Examination",
    "Prepared",
    "Settings",
    "examine",
    "grow",
    "grow_fold",
    "grow_once",
    "prepare",
]
