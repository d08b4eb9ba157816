"""The result of a fit, as the model file holds it."""

from dataclasses import dataclass

from gaintree.recipe import Recipe
from gaintree.tree import Tree


@dataclass(frozen=True)
class SizePoint:
    """One of the tree sizes that a fit chose among."""

    leaves: int
    train_error: float
    cv_error: float | None = None
    cv_std: float | None = None  # the standard error of cv_error
    cp: float | None = None


@dataclass(frozen=True)
class SizeCurve:
    """Error against size, smallest tree first: CART's cp table, or the sizes that Auto tried."""

    measure: str  # "relative error", "log loss", "Brier score" or "mean squared error"
    points: tuple[SizePoint, ...]
    chosen: int  # index into `points`


@dataclass(frozen=True)
class FileHabits:
    """How the training file spelt its cells, so that later files are read the same way."""

    na_values: tuple[str, ...] = ()
    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy", "mdy" or "ymd"


@dataclass(frozen=True)
class Fitted:
    tree: Tree
    recipe: Recipe
    curve: SizeCurve | None = None
    # If a validation table pruned the tree: its part of all the rows. Cross-validation sets as much aside.
    validation_share: float | None = None
    habits: FileHabits = FileHabits()
