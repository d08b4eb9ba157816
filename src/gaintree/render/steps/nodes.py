"""One node's step: its rows, each column's figures, and the choice or the reason to stop."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from gaintree.conditions import (
    Condition,
    Levels,
    Split,
    Threshold,
    branch_conditions,
    conditions_of,
    one_leaf_each,
    unlisted_levels,
)
from gaintree.explain.steps import NodeStep, Working, is_split_made, sides_of_cut
from gaintree.grow import Candidate
from gaintree.render.document import Block, Cell, Heading, Lines, Table
from gaintree.render.rules.phrases import AND
from gaintree.render.steps import wording as say
from gaintree.render.steps.formulas import (
    GAIN,
    MOST_TERMS,
    RATIO,
    SPLIT_INFORMATION,
    Arithmetic,
    sets_rows_aside,
)
from gaintree.render.words.answers import is_shrunk
from gaintree.render.words.language import COMMA, LIST_COMMA, SENTENCE_GAP
from gaintree.render.words.phrases import (
    OR_MISSING,
    NodePhrases,
    condition_text,
    edge_text,
    inert,
    number_text,
)
from gaintree.tree import CLASS_TIE, MEAN, SPREAD, WEIGHT, Floats

# Beyond these, a step that shares the page with others gives a summary.
_MOST_ROWS = 30
_MOST_CUTS = 20
_MOST_LEVELS_IN_LABEL = 8
_MOST_CLASS_COLUMNS = 6
# Where rows must not show, losing columns are not broken down in smaller nodes, or into more levels.
_FEWEST_PRIVATE_ROWS = 5
_MOST_PRIVATE_LEVELS = 12


def _runs(numbers: list[int]) -> Iterator[str]:
    """1, 2, 3, 5 as 1-3 and 5."""
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield from [f"{first}-{rest[-1]}"] if len(rest) > 1 else map(str, [first, *rest])


class NodeWriter:
    def __init__(
        self,
        working: Working,
        step: NodeStep,
        phrases: NodePhrases,
        sums: Arithmetic,
        show_rows: bool,
        pruned: bool,
    ) -> None:
        self.working, self.step, self.phrases, self.show_rows, self.pruned = (
            working,
            step,
            phrases,
            show_rows,
            pruned,
        )
        self.found, self.lang, self.schema = step.found, phrases.lang, working.grown.schema
        self.sums = sums.telling_apart(step.found)
        self.searched = working.fitted.recipe.algorithm == "auto"
        self.in_full = working.node is not None
        self.present = [] if self.schema.is_regression else np.flatnonzero(step.found.stats).tolist()
        self.chosen = None if step.split is None else step.split.test.column

    def blocks(self) -> Iterator[Block]:
        yield Heading(say.HEADING(self.lang, n=self.step.node, path=self._path()))
        lines: list[Cell] = [*self._contents()]
        if self.found.stop != "pure":
            lines.append(self.sums.impurity(self.found.stats, self.found.impurity))
        if not self.found.candidates:
            yield Lines([*lines, *self._outcome()])
            return
        yield Lines(lines)
        for candidate in self.found.candidates:
            yield from self._cuts(candidate)
        yield self._table()
        yield Lines([line for candidate in self.found.candidates for line in self._formulas(candidate)])
        yield Lines([*self._remarks(), *self._outcome()])

    def _name(self, column: int) -> str:
        return inert(self.schema.columns[column].name)

    def _names(self, columns: Iterable[int]) -> str:
        return LIST_COMMA(self.lang).join(map(self._name, columns))

    def _path(self) -> str:
        if self.step.edge is None:
            return say.ALL_ROWS(self.lang)
        tree, gaps, node = self.working.grown, set(), self.step.index
        while (node := tree.parent.item(node)) >= 0:
            if tree.saw_missing[node]:
                gaps.add(tree.tests.column.item(node))
        return AND(self.lang).join(
            condition_text(self.schema, one, self.lang, one.missing and one.column in gaps)
            for one in self.step.edge.path.values()
        )

    def _classes(self, counts: Floats) -> str:
        names = self.phrases.classes
        return COMMA(self.lang).join(
            f"{names[k]} {self.sums.count(counts[k])}" for k in np.flatnonzero(counts)
        )

    def _held(self, node: int) -> str:
        real = self.working.grown.stats[node]
        if self.schema.is_regression:
            return say.MEAN(self.lang, mean=self.phrases.number(real[MEAN]))
        return self._classes(real)

    def _contents(self) -> Iterator[str]:
        step, lang, tree = self.step, self.lang, self.working.grown
        listed = self.show_rows and len(step.rows) <= _MOST_ROWS * (10 if self.in_full else 1)
        rows = ""
        if listed:
            whole = step.fractions == 1
            parts = [
                say.PART_OF_ROW(lang, fraction=self.sums.count(fraction), row=row + 1)
                for row, fraction in zip(step.rows[~whole], step.fractions[~whole], strict=True)
            ]
            rows = say.ROW_NUMBERS(lang, rows=", ".join([*_runs((step.rows[whole] + 1).tolist()), *parts]))
        real, contents = tree.stats[step.index], self._held(step.index)
        if self.sums.criterion == "absolute_error" and not self.searched:
            contents += COMMA(lang) + say.MEDIAN(lang, median=self.phrases.answer(step.index))
        yield say.HOLDS(lang, size=self.phrases.size(step.index), rows=rows, contents=contents)
        if self.schema.is_regression and listed and self.found.stop != "pure":
            targets = self.working.dataset.target[step.rows]
            yield say.TARGETS(lang, values=", ".join(number_text(target, 15) for target in targets))
        elif not self.schema.is_regression and not np.allclose(real, self.found.stats):
            yield say.REWEIGHTED(lang, contents=self._classes(self.found.stats))

    def _is_broken_down(self, candidate: Candidate) -> bool:
        if self.show_rows or candidate.column == self.chosen:
            return self.in_full or len(candidate.branch_stats) <= MOST_TERMS
        lone_target = self.schema.is_regression and (candidate.branch_impurity == 0).any()
        few_levels = sum(map(len, candidate.levels)) <= _MOST_PRIVATE_LEVELS
        return len(self.step.rows) >= _FEWEST_PRIVATE_ROWS and few_levels and not lone_target

    def _conditions(self, candidate: Candidate) -> list[Condition]:
        column, cut = candidate.column, candidate.threshold
        if cut is None:
            conditions = conditions_of(Levels(column, candidate.levels))
        elif codes := range(len(self.schema.columns[column].levels)):
            here = np.intersect1d(self.working.dataset.columns[column][self.step.rows], codes).tolist()
            sides = tuple(c for c in here if c <= cut), tuple(c for c in here if c > cut)
            conditions = conditions_of(Levels(column, sides))
        else:
            conditions = conditions_of(Threshold(column, cut))
        return [one._replace(missing=side == candidate.missing_side) for side, one in enumerate(conditions)]

    def _label(self, condition: Condition) -> str:
        codes = condition.levels or ()
        if self.in_full or len(codes) <= _MOST_LEVELS_IN_LABEL:
            return edge_text(self.schema, condition, self.lang, condition.missing)
        some = edge_text(self.schema, condition._replace(levels=codes[:3]), self.lang)
        return (
            say.SOME_LEVELS(self.lang, levels=some, n=len(codes) - 3)
            + OR_MISSING(self.lang) * condition.missing
        )

    def _branch_cells(self, stats: Floats) -> list[str]:
        if self.schema.is_regression:
            return [self.phrases.number(stats[MEAN])]
        counts = [self.sums.count(stats[k]) for k in self.present]
        if len(counts) <= _MOST_CLASS_COLUMNS:
            return counts
        widths = [len(self.sums.count(self.found.stats[k])) for k in self.present]
        return [" ".join(map(str.rjust, counts, widths))]

    def _table(self) -> Table:
        lang, sums = self.lang, self.sums
        contents = [self.phrases.classes[k] for k in self.present] or [say.MEAN_HEAD(lang)]
        if len(contents) > _MOST_CLASS_COLUMNS:
            contents = [say.CLASS_COUNTS(lang)]
        weighted = self.phrases.weighted or self.working.settings.class_weight is not None
        header = [say.COLUMN(lang), say.BRANCH(lang), (say.WEIGHT if weighted else say.ROWS)(lang), *contents]
        header += [sums.impurity_name, say.WEIGHTED(lang), GAIN(lang)]
        header += [SPLIT_INFORMATION(lang), RATIO(lang)] if sums.by_ratio else []
        rows = []
        for candidate in self.found.candidates:
            lines = [[say.BRANCHES(lang, n=len(candidate.branch_stats))]]
            if self._is_broken_down(candidate):
                branches = (
                    self._conditions(candidate),
                    sums.weights(candidate),
                    candidate.branch_stats,
                    candidate.branch_impurity,
                )
                lines = [
                    [
                        self._label(condition),
                        sums.count(weight),
                        *self._branch_cells(stats),
                        sums.figure(impurity),
                    ]
                    for condition, weight, stats, impurity in zip(*branches, strict=True)
                ]
                if sets_rows_aside(candidate):
                    lines.append([say.SET_ASIDE(lang), sums.count(candidate.missing_weight)])
            totals = [candidate.impurity_after, candidate.gain]
            totals += [candidate.split_information, candidate.score] if sums.by_ratio else []
            for place, line in enumerate(lines):
                row = ["" if place else self._name(candidate.column), *line]
                row += [""] * (len(header) - len(totals) - len(row))
                rows.append(row + ["" if place else sums.figure(total) for total in totals])
        return Table(header, rows, labels=2)

    def _lists_cuts(self, candidate: Candidate) -> bool:
        return self.show_rows and 0 < len(candidate.tried) <= (math.inf if self.in_full else _MOST_CUTS)

    def _side(self, stats: Floats) -> str:
        if self.schema.is_regression:
            return f"{self.sums.count(stats[WEIGHT])} / {self.phrases.number(stats[MEAN])}"
        return " / ".join(self.sums.count(stats[k]) for k in self.present)

    def _cuts(self, candidate: Candidate) -> Iterator[Block]:
        if not self._lists_cuts(candidate):
            return
        lang, column = self.lang, self.schema.columns[candidate.column]
        learnt, counted = candidate.missing_side is not None, len(self.present) <= _MOST_CLASS_COLUMNS
        rows = []
        for cut, gain, side in sorted(candidate.tried.tolist(), key=lambda line: line[0]):
            if column.has_levels and cut < math.inf:
                row = [f"<= {inert(column.levels[int(cut)])}"]
            else:
                row = [edge_text(self.schema, conditions_of(Threshold(candidate.column, cut))[0], lang)]
            row += [(say.SECOND if side else say.FIRST)(lang)] * learnt
            if counted:
                row += map(self._side, sides_of_cut(self.working, self.step, candidate.column, cut, side))
            best = cut == candidate.threshold and candidate.missing_side in (None, side)
            rows.append([*row, self.sums.figure(gain), say.BEST(lang) if best else ""])
        header = [say.CUTS(lang, column=inert(column.name)), *[say.MISSING_GOES(lang)] * learnt]
        parts = [self.phrases.classes[k] for k in self.present] or [say.ROWS(lang), say.MEAN_HEAD(lang)]
        header += [f"{say.FIRST(lang)}: {' / '.join(parts)}", say.SECOND(lang)] * counted
        yield Table([*header, GAIN(lang), ""], rows, labels=1 + learnt)
        gains = candidate.tried[:, 1]
        if (tied := len({*candidate.tried[gains >= gains.max() - 1e-10 * self.found.impurity, 0]})) > 1:
            yield Lines([say.LOWEST_CUT(lang, n=tied)])

    def _formulas(self, candidate: Candidate) -> Iterator[tuple[Cell, ...]]:
        terms = self._is_broken_down(candidate)
        formulas = [self.sums.gain(candidate, self.found, terms)]
        if terms and sets_rows_aside(candidate):
            formulas.insert(0, self.sums.known_impurity(candidate))
        if self.sums.by_ratio:
            formulas += self.sums.ratio(candidate, self.found, terms)
        return ((f"{self._name(candidate.column)}: ", formula) for formula in formulas)

    def _remarks(self) -> Iterator[Cell]:
        lang, found, working = self.lang, self.found, self.working
        if any(each.threshold is not None and not self._lists_cuts(each) for each in found.candidates):
            yield say.EVERY_CUT(lang)
        if not working.settings.multiway and any(sum(map(len, each.levels)) > 2 for each in found.candidates):
            yield say.SUBSETS(lang)
        offered = {each.column for each in found.candidates}
        used = self.step.edge.path if self.step.edge else {}
        if idle := [c for c in range(len(self.schema.columns)) if c not in offered and c not in used]:
            yield say.CANNOT_SPLIT(lang, columns=self._names(idle))
        if working.settings.c45 and found.average_gain is not None:
            left = [(each, each.gain - each.penalty) for each in found.candidates]
            gains = [
                g
                for each, g in left
                if working.averaged[each.column] and (each.threshold is None or g > 1e-6)
            ]
            yield self.sums.average(gains, found.average_gain)
            if many := [each.column for each in found.candidates if not working.averaged[each.column]]:
                yield say.NOT_AVERAGED(lang, columns=self._names(many))
        if out := [each.column for each in found.candidates if not each.eligible]:
            yield say.RULED_OUT(lang, columns=self._names(out))

    def _outcome(self) -> Iterator[Cell]:
        split = self.step.split
        if split is None:
            yield self._leaf()
            return
        lang, tree, name = self.lang, self.working.grown, self._name(split.test.column)
        earlier = self.step.edge.path.get(split.test.column) if self.step.edge else None
        conditions = branch_conditions(tree, split, earlier.levels if earlier else None)
        labels = [
            condition_text(self.schema, one, lang, one.missing and split.saw_missing) for one in conditions
        ]
        made = next(
            (each for each in self.found.candidates if is_split_made(self.working, self.step, each)), None
        )
        yield self._choice(split, labels[0], made)
        for child, label in zip(split.children, labels, strict=True):
            line = say.LEADS_TO(lang, label=label, n=self.working.number[child])
            if made is None:  # the table above does not have these branches
                line = say.HOLDS(lang, size=line, rows="", contents=self._held(child))
            yield "  " + line
        children = list(split.children)
        whole = not (split.saw_missing and (split.shares or split.surrogates))
        if made is None and whole and self.sums.criterion != "twoing" and tree.weight[children].all():
            yield self.sums.gain_of_branches(
                self.found.impurity, tree.weight[children], tree.impurity[children]
            )
        if isinstance(split.test, Levels) and tree.n_empty_branches[split.node]:
            for empty in one_leaf_each(
                Condition(split.test.column, levels=unlisted_levels(tree, split.test))
            ):
                label = condition_text(self.schema, empty, lang)
                yield "  " + say.EMPTY(lang, label=label, answer=self.phrases.answer(split.node))
        if split.saw_missing and split.missing == SPREAD:
            yield say.SPREAD(lang, column=name, shares=", ".join(map(self.sums.count, split.shares)))
        elif split.saw_missing and split.surrogates:
            yield say.STOOD_IN(lang, column=name)
        if self.pruned:
            yield say.PRUNED_LATER(lang)

    def _choice(self, split: Split, label: str, made: Candidate | None) -> str:
        lang, found, column = self.lang, self.found, split.test.column
        name = self._name(column)
        if self.step.index == 0 and self.working.settings.first_column == column:
            return say.FORCED(lang, column=name)
        if self.searched:
            return say.SEARCHED(lang, test=label)
        if made is None or found.winner != column:
            return say.OTHER_SPLIT(lang, test=label)
        score = self.sums.figure(made.score)
        if len(found.tied) > 1:
            return say.TIES(
                lang,
                columns=self._names(found.tied[:-1]),
                last=self._name(found.tied[-1]),
                score=score,
                column=name,
            )
        wording = say.WINS if all(each.eligible for each in found.candidates) else say.WINS_AMONG_REST
        return wording(lang, column=name, measure=(RATIO if self.sums.by_ratio else GAIN)(lang), score=score)

    def _leaf(self) -> str:
        lang, settings, stop, tree = self.lang, self.working.settings, self.found.stop, self.working.grown
        fitted = self.working.fitted
        # The search has limits of its own, which the user never set and cannot look up.
        at_limit = stop == "max_depth" and fitted.recipe.max_depth == settings.max_depth
        if self.searched and not at_limit and stop not in ("pure", "inseparable"):
            if tree.n_leaves == settings.max_leaf_nodes:
                reason = say.LEAF_LIMIT
            else:
                # An edit by hand drops the size curve.
                reason = say.NOT_WORTH_IT if fitted.curve else say.NOT_WORTH_IT_OR_CUT
        elif stop == "inseparable" and (settings.min_samples_leaf > 1 or settings.min_weight_leaf > 0):
            reason = say.NO_LARGE_SPLIT
        elif stop is not None:
            reason = say.STOPS[stop]
        else:
            reason = say.LEFT_A_LEAF if settings.max_leaf_nodes is None else say.LEAF_LIMIT
        text = say.LEAF(
            lang, answer=self.phrases.answer(self.step.index), reason=reason(lang, **vars(settings))
        )
        if self.searched and self.step.index:
            return text + (SENTENCE_GAP(lang) + say.SHRUNK(lang)) * is_shrunk(tree)
        if stop == "pure" or self.schema.is_regression:
            return text
        shares = tree.value[self.step.index]
        tied = [self.phrases.classes[k] for k in np.flatnonzero(shares >= shares.max() - CLASS_TIE)]
        if tree.cost is not None:
            how = say.CHEAPEST(lang)
        elif len(tied) > 1:
            how = say.CLASS_TIE(lang, classes=LIST_COMMA(lang).join(tied[:-1]), last=tied[-1])
        else:
            how = (say.MAJORITY if settings.class_weight is None else say.HEAVIEST)(lang)
        return text + SENTENCE_GAP(lang) + how
