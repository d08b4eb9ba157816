"""A short ordered list of rules from a tree, in the manner of Quinlan's C4.5rules.

1. Each leaf's rule loses conditions, one at a time, while its pessimistic error does not rise.
2. Of each class's rules, those stay that shorten the description of which rows are in the class.
3. The classes are ordered, fewest false alarms first, and the default is the commonest class left over.
4. A rule goes if the list does as well without it.

In regression the error is the squared error, and steps 2 and 3 take all the rules together, surest first.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import accumulate
from operator import add, and_, or_, sub
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaintree import predict
from gaintree.conditions import Condition
from gaintree.data.dataset import Columns, Dataset
from gaintree.explain.intervals import frequency_scale
from gaintree.explain.row_sets import meets, members, packed
from gaintree.explain.rules import Clause, Rule, figures, leaf_rules
from gaintree.progress import report
from gaintree.prune.error_based import estimated_errors
from gaintree.tree import MEAN, Floats, Tree

# Only the leaves with most rows are simplified: the rest of a huge tree is noise, and would take minutes.
MOST_CANDIDATES = 1000
_CONFIDENCE = 0.25
_Z = 0.6744897501960817  # the normal quantile that goes with _CONFIDENCE
# Columns overlap in what they say, so counting every condition in full would overstate a rule's length.
_THEORY_WEIGHT = 0.5
_TOLERANCE = 1e-9

# Weight, and the weight of the rule's class; or weight, and the weighted sum and squares of the target.
Sums = tuple[float, ...]


@dataclass(frozen=True, slots=True)
class _Candidate:
    conditions: tuple[Condition, ...]
    label: int  # 0 in regression
    rows: int
    error: float  # pessimistic


class Simplified(NamedTuple):
    rules: list[Rule]
    own_score: float  # accuracy or RMSE on the rows given
    tree_score: float


def _class_factors(tree: Tree) -> Floats:
    """What each class counted for in the tree's decisions, from its class weights, priors and costs."""
    counts = tree.stats[0]
    factors = np.divide(tree.value[0] * counts.sum(), counts, out=np.ones(len(counts)), where=counts > 0)
    return factors if tree.cost is None else factors * tree.cost.sum(axis=1)


class _Rows:
    """Sums over sets of the labelled rows."""

    def __init__(self, tree: Tree, dataset: Dataset) -> None:
        self.dataset = dataset
        self.regression = dataset.schema.is_regression
        real = np.ones(dataset.n_rows) if dataset.weight is None else dataset.weight
        self.real_weight = real
        weight = real if self.regression else real * _class_factors(tree)[dataset.target]
        self.scale = frequency_scale(float(real.sum()), dataset.n_rows)
        self._weight = weight * (self.scale * real.sum() / (weight.sum() or 1.0))
        self._plain = np.allclose(self._weight, 1.0)
        self.all = packed(real > 0)
        self.of_class = [
            packed(dataset.target == code) & self.all for code in range(len(tree.schema.classes or ()))
        ]
        self.meeting = lru_cache(512)(lambda condition: packed(meets(condition, dataset.columns)))
        self.variance = 0.0
        if self.regression:
            shifted = dataset.target - dataset.target[0]
            centred = shifted - np.average(shifted, weights=self._weight)
            self._moments = np.column_stack([self._weight, self._weight * centred, self._weight * centred**2])
            self.variance = float(np.average(centred**2, weights=self._weight))
        self._costs: dict[int, float] = {}

    def weight(self, rows: int) -> float:
        return rows.bit_count() if self._plain else float(self._weight[members(rows)].sum())

    def sums(self, rows: int, label: int = 0) -> Sums:
        if self.regression:
            return (*self._moments.take(members(rows), axis=0).sum(axis=0).tolist(),)
        return self.weight(rows), self.weight(rows & self.of_class[label])

    def pessimistic(self, sums: Sums) -> float:
        """An upper estimate of the error rate, or the mean squared error, of a rule with these sums."""
        weight = sums[0]
        if weight == 0:
            return math.inf
        if self.regression:
            squares = max(sums[2] - sums[1] ** 2 / weight, 0.0)
            # One more row, as far out as rows usually are, keeps a rule of one row from looking perfect.
            return (squares + self.variance) / weight * (1 + _Z * math.sqrt(2 / weight))
        return estimated_errors(weight, max(weight - sums[1], 0.0), _CONFIDENCE) / weight

    def bits(self, candidate: _Candidate) -> float:
        """The length of a rule: for each condition a column and a value, in no particular order."""
        columns = self.dataset.schema.columns
        bits = -math.lgamma(len(candidate.conditions) + 1) / math.log(2)
        for condition in candidate.conditions:
            column = condition.column
            if column not in self._costs:
                n_levels = len(columns[column].levels)
                self._costs[column] = math.log2(
                    n_levels or 2 * len(np.unique(self.dataset.columns[column])) ** 0.5
                )
            bits += math.log2(len(columns)) + self._costs[column] * max(1, len(condition.levels or ())) ** 0.5
        return _THEORY_WEIGHT * max(bits, 1.0)


def _single_conditions(rule: Rule) -> list[Condition]:
    """A range as its two ends, which can be dropped apart. "Or missing" stays where training had gaps."""
    conditions = []
    for clause in rule.clauses:
        condition = clause.condition
        if not condition.only_missing:
            condition = condition._replace(missing=condition.missing and clause.saw_missing)
        if condition.low is None or condition.high is None or condition.only_missing:
            conditions.append(condition)
        else:
            conditions += [condition._replace(high=None), condition._replace(low=None)]
    return conditions


def _generalise(conditions: list[Condition], label: int, data: _Rows) -> _Candidate:
    sets = [data.meeting(condition) for condition in conditions]
    rows = reduce(and_, sets, data.all)
    sums = data.sums(rows, label)
    error = data.pessimistic(sums)
    while len(sets) > 1:
        before = accumulate(sets[:-1], and_, initial=data.all)
        after = [*accumulate(sets[:0:-1], and_, initial=data.all)][::-1]
        without = [*map(and_, before, after)]
        if rows in without:
            best = without.index(rows)
        else:
            wider = [(*map(add, sums, data.sums(more ^ rows, label)),) for more in without]
            errors = [*map(data.pessimistic, wider)]
            best = errors.index(min(errors))
            if errors[best] > error * (1 + _TOLERANCE):
                break
            rows, sums, error = without[best], wider[best], errors[best]
        del conditions[best], sets[best]
    return _Candidate(tuple(conditions), label, rows, error)


def _candidates(tree: Tree, data: _Rows) -> list[_Candidate]:
    """The leaves' rules, generalised and without repeats, surest first."""
    leaves = [rule for rule in leaf_rules(tree).leaves if rule.rows > 0 and rule.clauses]
    largest = sorted(range(len(leaves)), key=lambda place: -leaves[place].coverage)[:MOST_CANDIDATES]
    classes = tree.schema.classes
    found: dict[tuple[int, int], _Candidate] = {}
    for done, place in enumerate(sorted(largest)):
        report("Simplifying rules", done, len(largest))
        label = 0 if classes is None else classes.index(leaves[place].answer)
        candidate = _generalise(_single_conditions(leaves[place]), label, data)
        twin = found.get((label, candidate.rows))
        if candidate.rows and (twin is None or len(candidate.conditions) < len(twin.conditions)):
            found[label, candidate.rows] = candidate
    report("Simplifying rules", len(largest), len(largest))
    return sorted(found.values(), key=lambda candidate: (candidate.error, len(candidate.conditions)))


def _bits_to_choose(total: float, chosen: float) -> float:
    return (math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)) / math.log(2)


def _covered(rules: list[_Candidate]) -> int:
    return reduce(or_, (rule.rows for rule in rules), 0)


def _worth_their_bits(rules: list[_Candidate], members_of_class: int, data: _Rows) -> list[_Candidate]:
    """Add or remove one rule at a time while the rules and their exceptions get shorter to describe."""
    total, in_class = data.weight(data.all), data.weight(members_of_class)

    def exceptions(rows: int) -> float:
        covered, hits = data.weight(rows), data.weight(rows & members_of_class)
        return _bits_to_choose(covered, hits) + _bits_to_choose(total - covered, in_class - hits)

    chosen: set[int] = set()
    rows, length, changed = 0, exceptions(0), True
    while changed:
        changed = False
        for place, rule in enumerate(rules):
            if place in chosen:
                other, theory = _covered([rules[kept] for kept in chosen - {place}]), -data.bits(rule)
            else:
                other, theory = rows | rule.rows, data.bits(rule)
            if (other_length := exceptions(other)) + theory < length - 1e-6:
                chosen ^= {place}
                rows, length, changed = other, other_length, True
    return [rules[place] for place in sorted(chosen)]


def _default_class(rules: list[_Candidate], data: _Rows) -> int:
    left = data.all & ~_covered(rules)
    merits = [(data.weight(left & rows), data.weight(rows)) for rows in data.of_class]
    return merits.index(max(merits))


def _order_by_class(candidates: list[_Candidate], data: _Rows) -> list[_Candidate]:
    groups = {
        label: _worth_their_bits([rule for rule in candidates if rule.label == label], rows, data)
        for label, rows in enumerate(data.of_class)
    }
    alarms = {label: _covered(rules) & ~data.of_class[label] for label, rules in groups.items() if rules}
    ordered: list[_Candidate] = []
    while alarms:
        left = ~_covered(ordered)
        label = min(alarms, key=lambda label: data.weight(alarms[label] & left))
        ordered += groups[label]
        del alarms[label]
    return ordered


def _without_idle(rules: list[_Candidate], default: int, data: _Rows) -> list[_Candidate]:
    """Last rule first, drop each one whose rows the rules after it would answer at least as well."""
    earlier = [*accumulate((rule.rows for rule in rules), or_, initial=0)]
    right_later = data.of_class[default]
    kept = []
    for rule, taken in zip(reversed(rules), reversed(earlier[:-1]), strict=True):
        own, right = rule.rows & ~taken, rule.rows & data.of_class[rule.label]
        if data.weight(own & right) > data.weight(own & right_later) + _TOLERANCE:
            kept.append(rule)
            right_later = (right_later & ~rule.rows) | right
    return kept[::-1]


def _worth_their_squares(candidates: list[_Candidate], data: _Rows) -> list[_Candidate]:
    """Each rule in turn stays if its rows, with a mean and a spread of their own, are shorter to describe."""

    def length(sums: Sums) -> float:
        return sums[0] / 2 * math.log2(data.pessimistic(sums))

    kept, left, in_left = [], data.all, data.sums(data.all)
    for rule in candidates if data.variance > 0 else ():
        own, rest = rule.rows & left, left & ~rule.rows
        in_own = data.sums(own)
        in_rest = (*map(sub, in_left, in_own),)
        if (
            own
            and rest
            and in_rest[0] > 0
            and length(in_own) + length(in_rest) + data.bits(rule) < length(in_left)
        ):
            kept.append(rule)
            left, in_left = rest, in_rest
    return kept


def _clauses(conditions: tuple[Condition, ...]) -> tuple[Clause, ...]:
    merged: dict[int, Condition] = {}
    for condition in conditions:
        merged[condition.column] = merged.get(condition.column, condition) & condition
    return tuple(Clause(one, float(one.missing), one.missing) for one in merged.values())


def _first_met(lists: list[tuple[Clause, ...]], columns: Columns, n_rows: int) -> NDArray[np.intp]:
    first = np.zeros(n_rows, np.intp)
    for place in reversed(range(len(lists))):
        met = np.ones(n_rows, np.bool_)
        for clause in lists[place]:
            met &= meets(clause.condition, columns)
        first[met] = place
    return first


def first_met(rules: list[Rule], columns: Columns, n_rows: int) -> NDArray[np.intp]:
    """For each row, the index of the first rule that it meets. The last rule has no conditions."""
    return _first_met([rule.clauses for rule in rules], columns, n_rows)


def _measured(tree: Tree, lists: list[tuple[Clause, ...]], labels: list[int], data: _Rows) -> Simplified:
    dataset, weight, classes, count = data.dataset, data.real_weight, tree.schema.classes, len(lists)
    target, total = dataset.target, float(weight.sum())
    first = _first_met(lists, dataset.columns, dataset.n_rows)
    by_tree = predict.answers(tree, dataset.columns, dataset.n_rows)
    if classes is None:
        weights = np.bincount(first, weight, count)
        means = target[0] + np.bincount(first, weight * (target - target[0]), count) / weights
        squares = np.bincount(first, weight * (target - means[first]) ** 2, count)
        stats = np.column_stack([weights, means, squares / weights])
        answers = stats[:, MEAN].tolist()
        scores = [
            math.sqrt(weight @ (target - given) ** 2 / total) for given in (means[first], by_tree[:, 0])
        ]
    else:
        stats = np.bincount(first * len(classes) + target, weight, count * len(classes)).reshape(count, -1)
        answers = [classes[label] for label in labels]
        scores = [
            weight @ (given == target) / total for given in (np.array(labels)[first], tree.decide(by_tree))
        ]
    measured = figures(stats, None if classes is None else np.array(labels), data.scale)
    rows = np.bincount(first, minlength=count).tolist()
    rules = [
        Rule(None, clauses, answer, float(n), covered / total, rate, low, high, None)
        for clauses, answer, n, (covered, rate, low, high) in zip(lists, answers, rows, measured, strict=True)
    ]
    return Simplified(rules, *map(float, scores))


def simplify(tree: Tree, dataset: Dataset) -> Simplified:
    """The list, ending in its default, with the figures of the rows that each rule answers."""
    data = _Rows(tree, dataset)
    candidates = _candidates(tree, data)
    if data.regression:
        kept, default = _worth_their_squares(candidates, data), 0
    else:
        ordered = _order_by_class(candidates, data)
        default = _default_class(ordered, data)
        kept = _without_idle(ordered, default, data)
    lists = [*(_clauses(rule.conditions) for rule in kept), ()]
    return _measured(tree, lists, [*(rule.label for rule in kept), default], data)
