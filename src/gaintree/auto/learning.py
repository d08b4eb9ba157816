"""From a table to Auto's tree."""

from dataclasses import replace

import numpy as np

from gaintree.auto.cases import as_cases, count_values, deal
from gaintree.auto.sizing import STRENGTHS, Ladder, Trial, choose, size_curve, with_answers
from gaintree.data.dataset import Dataset
from gaintree.errors import GaintreeError
from gaintree.fitted import SizeCurve
from gaintree.grow import grow, prepare
from gaintree.plan import Plan
from gaintree.predict import recount
from gaintree.prune.folds import over_folds
from gaintree.tree import Tree


def learn_auto(dataset: Dataset, plan: Plan) -> tuple[Tree, SizeCurve | None]:
    recipe, settings = plan.recipe, plan.settings
    rng = np.random.default_rng(recipe.random_state or 0)
    limited = settings.min_samples_leaf > 1 or settings.min_samples_split > 2 or settings.min_weight_leaf > 0
    cases = as_cases(dataset, rng, limited)
    if settings.class_weight is not None:
        weight = settings.class_weight[cases.target] * (1.0 if cases.weight is None else cases.weight)
        cases = replace(cases, weight=weight / weight[weight > 0].mean()).take(np.flatnonzero(weight))
    settings = replace(
        settings,
        class_weight=None,
        caution=1.0,
        n_values=count_values(cases),
        min_weight_leaf=recipe.min_weight_fraction_leaf * cases.n_rows,
    )
    prepared, keep_root = prepare(cases, settings), settings.first_column is not None
    ladder = Ladder(grow(prepared), keep_root)
    tree, curve, strength = ladder.tree, None, STRENGTHS[0]
    if tree.n_nodes > 1:
        n_folds = min(recipe.cv_folds, cases.n_rows)
        fold = deal(cases, n_folds)

        def run(held_out: int) -> Trial:
            rows = np.flatnonzero(fold != held_out)
            try:
                grown = grow(prepared, rows)
            except GaintreeError:
                grown = grow(prepared.under(replace(settings, first_column=None)), rows)
            return Trial.by_rows(
                Ladder(grown, keep_root), cases.take(np.flatnonzero(fold == held_out)), settings.criterion
            )

        trials = over_folds(run, n_folds, cases, recipe.n_jobs)
        choice = choose(trials, settings.max_leaf_nodes is None)
        tree, strength = ladder.at(choice.price), STRENGTHS[choice.strength]
        curve = size_curve(ladder, trials, choice, settings.criterion)
    rows, stats = recount(tree, dataset)
    return replace(with_answers(tree, strength, plan), rows=rows, stats=stats), curve
