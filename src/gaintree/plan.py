"""Turns a recipe into the grower's settings. Of the data it needs only a few totals."""

import math
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from gaintree.arrays import Floats, totals_by
from gaintree.data.dataset import Dataset
from gaintree.data.notes import note
from gaintree.errors import GaintreeError
from gaintree.grow.settings import Settings
from gaintree.parameters import check_recipe, criterion_of, is_set, is_whole
from gaintree.recipe import Recipe
from gaintree.schema import Schema
from gaintree.tree import Tree
from gaintree.weighing import Weighing, weigh

_C45_MIN_WEIGHT = 2


@dataclass(frozen=True, eq=False)
class Census:
    """The training rows that have weight, in a few figures."""

    n_rows: int
    totals: Floats  # the sample weight of each class; in regression, of all rows
    # Of a numeric target:
    lowest: float = 0.0
    highest: float = 0.0
    squared_error: float = 0.0  # about the mean
    class_rows: Floats | None = None  # the rows of each class, with or without weight, if there are weights


@dataclass(frozen=True, eq=False)
class Plan:
    recipe: Recipe
    settings: Settings
    weighing: Weighing | None  # None in regression
    rescaled: bool = False  # sample weights were too small to be read as numbers of cases

    def answer(self, tree: Tree) -> Tree:
        """A tree grown under `settings`, with the probabilities and labels that the recipe asks for."""
        return tree if self.weighing is None else self.weighing.answer(tree)


def take_census(dataset: Dataset) -> Census:
    target, weight = dataset.target, dataset.weight
    if weight is not None and not weight.all():
        target, weight = target[weight > 0], weight[weight > 0]
    if (classes := dataset.schema.classes) is not None:
        totals = totals_by(target, weight, len(classes))
        rows = None if weight is None else totals_by(dataset.target, None, len(classes))
        return Census(len(target), totals, class_rows=rows)
    total = float(len(target) if weight is None else weight.sum())
    with np.errstate(over="ignore"):  # the grower scales a target whose squares overflow
        variance = np.average((target - np.average(target, weights=weight)) ** 2, weights=weight)
    return Census(len(target), np.array([total]), target.min(), target.max(), float(variance) * total)


def make_plan(recipe: Recipe, schema: Schema, census: Census) -> Plan:
    """Check every parameter against the data, and put it in absolute terms."""
    check_recipe(recipe)
    criterion = criterion_of(recipe, schema.is_regression)
    if schema.classes is None:
        _check_regression(recipe, criterion, schema, census)
    rows = census.totals if census.class_rows is None else census.class_rows
    weighing = None if schema.classes is None else weigh(recipe, schema.classes, census.totals, rows)
    factors = np.ones(1) if weighing is None else weighing.growth
    total = float(census.totals.sum())

    def in_rows(size: float) -> int:
        return int(size) if is_whole(size) else math.ceil(size * census.n_rows)

    c45, leaf = recipe.algorithm == "c45", recipe.min_samples_leaf
    # C4.5's size tests, penalties and error estimates read a weight as a number of cases.
    rescaled = c45 and total < census.n_rows * (1.0 - 1e-9)
    if rescaled:
        factors, total = factors * (census.n_rows / total), census.n_rows
    min_weight_leaf = recipe.min_weight_fraction_leaf * total
    if c45:
        cases = _C45_MIN_WEIGHT if leaf is None else leaf if is_whole(leaf) else leaf * total
        min_weight_leaf = max(min_weight_leaf, cases)

    settings = Settings(
        criterion=criterion,
        multiway=recipe.algorithm in ("id3", "c45"),
        missing="spread" if recipe.algorithm in ("id3", "c45") else recipe.missing,
        c45=c45,
        max_depth=None if recipe.max_depth is None else int(recipe.max_depth),
        min_samples_split=max(2, in_rows(recipe.min_samples_split)),
        min_samples_leaf=1 if c45 or leaf is None else in_rows(leaf),
        min_weight_leaf=float(min_weight_leaf),
        min_impurity_decrease=float(recipe.min_impurity_decrease),
        max_leaf_nodes=None if recipe.max_leaf_nodes is None else int(recipe.max_leaf_nodes),
        first_column=None if recipe.first_split is None else _find_column(recipe.first_split, schema),
        class_weight=None if (factors == 1.0).all() else factors,
        min_risk=_hopeless_risk(recipe, criterion, census, weighing),
        n_jobs=recipe.n_jobs,
    )
    return Plan(recipe, settings, weighing, rescaled)


def note_rescaling(plan: Plan) -> None:
    if plan.rescaled:
        note(
            "C4.5 reads a weight as a number of cases, and the sample weights average less than 1, so they "
            "were scaled to average 1 for growing and pruning. The counts shown are the weights as given."
        )


def _check_regression(recipe: Recipe, criterion: str, schema: Schema, census: Census) -> None:
    for name in ("class_weight", "priors", "cost"):
        if is_set(recipe, name):
            raise GaintreeError(
                f"{name} is about classes, and the target {schema.target!r} is being predicted as a number. "
                f"Leave {name} out, or fit a classifier."
            )
    if criterion == "poisson" and (census.lowest < 0 or census.highest <= 0):
        found = "has negative values" if census.lowest < 0 else "is 0 in every row"
        raise GaintreeError(
            f"The poisson criterion is for counts, and the target {schema.target!r} {found}. "
            "Use squared_error or absolute_error."
        )


def _hopeless_risk(recipe: Recipe, criterion: str, census: Census, weighing: Weighing | None) -> float:
    """A node with no more risk than this could not pay `cp` for a split, so it need not be grown."""
    if recipe.cp is None or isinstance(recipe.cp, str) or recipe.max_leaf_nodes is not None:
        return 0.0
    if weighing is None:
        return recipe.cp * census.squared_error if criterion == "squared_error" else 0.0
    believed = census.totals * weighing.belief
    return float(recipe.cp * (believed.sum() - believed.max())) if weighing.cost is None else 0.0


def _find_column(wanted: str | int, schema: Schema) -> int:
    inputs, usable = schema.input_names, [column.name for column in schema.columns]
    if not isinstance(wanted, str) and wanted >= len(inputs):
        raise GaintreeError(
            f"first_split is position {wanted}, and the columns' positions run from 0 to {len(inputs) - 1}."
        )
    name = wanted if isinstance(wanted, str) else inputs[wanted]
    if name in usable:
        return usable.index(name)
    if name in inputs:
        raise GaintreeError(
            f"first_split names {name!r}, which is left out. Keep it, or name another column."
        )
    if name == schema.target:
        raise GaintreeError(
            f"first_split names {name!r}, which is the target. Name one of the other columns."
        )
    offered = ", ".join(map(repr, get_close_matches(name, usable) or usable[:10]))
    raise GaintreeError(f"first_split names {name!r}, which is not a column. Name one such as {offered}.")
