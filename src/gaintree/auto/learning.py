"""From a table to Auto's tree: price a leaf by cross-validation, search at that price, prune and shrink."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from gaintree.auto.cases import as_cases, count_values, deal
from gaintree.auto.effort import Effort
from gaintree.auto.lookahead import MOST_ALLOTTED, Search, grow_looking_ahead
from gaintree.auto.restating import restated, without_idle_splits
from gaintree.auto.scores import risk_of
from gaintree.auto.sizing import STRENGTHS, Choice, Ladder, Trial, choose, size_curve, with_answers
from gaintree.auto.teacher import with_blends
from gaintree.data.dataset import Dataset
from gaintree.errors import GaintreeError
from gaintree.fitted import SizeCurve
from gaintree.grow import Prepared, Settings, grow, prepare
from gaintree.grow.preparation import scale_for
from gaintree.kernels.criteria import impurity_of
from gaintree.kernels.growth import advance
from gaintree.kernels.jit import short_job
from gaintree.plan import Plan
from gaintree.predict import recount
from gaintree.prune.folds import over_folds
from gaintree.recipe import Recipe
from gaintree.tree import Tree

_CAUTION, _TAUGHT_CAUTION = 1.0, 0.3
_MARGIN, _TAUGHT_MARGIN = 0.3, 0.1
# Trees that lose less than this part of what a lone leaf does have nothing to learn from a forest.
_NEARLY_EXACT = 0.03
_TAUGHT_PRICE = 1.0
_CAP_PRICE = 0.5
_TEACH = True


def _limits_nodes(settings: Settings) -> bool:
    """Whether the user set a limit that is counted in the table's own rows."""
    sizes = settings.min_samples_leaf > 1 or settings.min_samples_split > 2
    return sizes or settings.min_weight_leaf > 0 or settings.min_impurity_decrease > 0


def _prepare_cases(dataset: Dataset, plan: Plan, unit: float, rng: np.random.Generator) -> Prepared:
    settings = plan.settings
    cases = as_cases(dataset, rng, keep_rows=settings.min_samples_leaf > 1 or settings.min_samples_split > 2)
    if settings.class_weight is not None:
        weight = settings.class_weight[cases.target] * (1.0 if cases.weight is None else cases.weight)
        cases = replace(cases, weight=weight / weight[weight > 0].mean()).take(np.flatnonzero(weight))
    if cases.schema.is_regression:
        cases = replace(cases, target=cases.target / unit)
    decrease = settings.min_impurity_decrease / unit
    settings = replace(
        settings,
        class_weight=None,
        max_leaf_nodes=None,
        min_weight_leaf=plan.recipe.min_weight_fraction_leaf * cases.n_rows,
        min_impurity_decrease=decrease / unit if settings.criterion == "squared_error" else decrease,
        caution=_CAUTION,
        n_values=count_values(cases),
    )
    return prepare(cases, settings)


def _cross_validate(prepared: Prepared, recipe: Recipe, effort: Effort) -> list[Trial]:
    cases, settings = prepared.dataset, prepared.settings
    n_folds = n_trials = min(recipe.cv_folds, cases.n_rows)
    if recipe.cv_folds == Recipe.cv_folds:
        n_trials = effort.trials(n_folds)
        n_folds = min(n_folds, max(n_trials, 5))
        # Only a large table can spare the verdict of some of its folds.
        n_trials = n_folds if cases.n_rows < 20_000 else n_trials
    fold = deal(cases, n_folds)

    def run(held_out: int) -> Trial:
        rows = np.flatnonzero(fold != held_out)
        try:
            tree = grow(prepared, rows)
        except GaintreeError:
            # The forced first column may separate the whole table and not this part of it.
            tree = grow(prepared.under(replace(settings, first_column=None)), rows)
        ladder = Ladder(tree, settings.first_column is not None)
        return Trial.by_rows(ladder, cases.take(np.flatnonzero(fold == held_out)), settings.criterion)

    return over_folds(run, n_trials, cases, recipe.n_jobs)


def _search(
    prepared: Prepared, recipe: Recipe, choice: Choice, effort: Effort, left: float, rng: np.random.Generator
) -> tuple[Ladder, float]:
    """The subtrees of the best tree that `left` growths' work can find, with the cases' statistics."""
    cases, settings, source = prepared.dataset, prepared.settings, prepared
    n_trees, n_blends = effort.teaching(left, cases.n_rows, len(cases.schema.classes or ()))
    by_sums = settings.criterion not in ("poisson", "absolute_error")
    taught = _TEACH and n_trees > 0 and by_sums and not _limits_nodes(settings) and choice.loss > _NEARLY_EXACT
    criteria = [settings.criterion]
    if recipe.criterion is None and not cases.schema.is_regression and not settings.min_impurity_decrease:
        criteria.insert(0 if taught else 1, "gini")
    price = choice.price * (_TAUGHT_PRICE if taught else 1) * (_CAP_PRICE if recipe.max_leaf_nodes else 1)
    if taught:
        blended = with_blends(prepared, n_trees, n_blends, rng)
        source = prepare(blended, replace(settings, criterion=criteria[0], caution=_TAUGHT_CAUTION))
    most_leaves = int(recipe.max_leaf_nodes or 0)
    allotted = most_leaves if most_leaves <= MOST_ALLOTTED else 0
    size = source.dataset.n_rows / cases.n_rows
    n_criteria, width = effort.searching(left, n_trees * taught, size, len(criteria), allotted > 0)
    if allotted or width > 1:
        margin = _TAUGHT_MARGIN if taught else _MARGIN
        search = Search(price, allotted, tuple(criteria[:n_criteria]), max(width, 1), margin)
        tree = grow_looking_ahead(source, search)
    else:
        floor = price * cases.n_rows * choice.root / 8 if taught else 0.0
        tree = grow(source.under(replace(source.settings, min_risk=floor)))
    tree = without_idle_splits(tree, cases) if taught else tree
    risk = risk_of(restated(tree, source.dataset) if taught else tree)
    return Ladder(restated(tree, cases) if taught else tree, settings.first_column is not None, most_leaves, risk), price


def _in_users_terms(tree: Tree, dataset: Dataset, plan: Plan, strength: float, unit: float) -> Tree:
    """A tree of the cases, with shrunk answers and the table's own counts and units."""
    value, criterion = with_answers(tree, strength, plan).value * unit, plan.settings.criterion
    with np.errstate(over="ignore", invalid="ignore"):
        rows, stats = recount(tree, dataset)
        if tree.schema.is_regression:
            weight = stats[:, 0].copy()
            impurity = tree.impurity * unit * (unit if criterion == "squared_error" else 1.0)
        else:
            masses = stats * (1.0 if plan.settings.class_weight is None else plan.settings.class_weight)
            weight, impurity = masses.sum(axis=1), np.array([impurity_of(criterion, each) for each in masses])
    cost = None if plan.weighing is None else plan.weighing.cost
    return replace(tree, rows=rows, stats=stats, weight=weight, impurity=impurity, value=value, cost=cost)


def learn_auto(dataset: Dataset, plan: Plan) -> tuple[Tree, SizeCurve | None]:
    """The tree, and the sizes that it was chosen among unless the table is too small to split."""
    recipe = plan.recipe
    rng = _generator(recipe.random_state)
    unit = scale_for(dataset.target) if dataset.schema.is_regression else 1.0
    prepared = _prepare_cases(dataset, plan, unit, rng)
    effort = Effort.of(prepared, recipe.effort)
    advance.ready(0 if effort.is_light else effort.steps)
    with short_job() if effort.is_light else nullcontext():
        # This also refuses a first split that cannot be made.
        stump = grow(prepared.under(replace(prepared.settings, max_depth=1)))
        if stump.n_nodes == 1:
            return _in_users_terms(stump, dataset, plan, 0.0, unit), None
        trials = _cross_validate(prepared, recipe, effort)
        choice = choose(trials, thrifty=recipe.max_leaf_nodes is None)
        ladder, price = _search(prepared, recipe, choice, effort, effort.growths - len(trials), rng)
        choice = choice._replace(price=price)
        curve = size_curve(ladder, trials, choice, plan.settings.criterion, unit)
        return _in_users_terms(ladder.at(choice.price), dataset, plan, STRENGTHS[choice.strength], unit), curve


def _generator(seed: object) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState | np.random.Generator):
        seed = int.from_bytes(seed.bytes(8), "little")
    return np.random.default_rng(seed or 0)  # type: ignore[arg-type]
