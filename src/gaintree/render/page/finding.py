"""What the tree found, in a sentence: the sharpest contrast between the branches of its first question."""

import numpy as np

from gaintree.conditions import Branch, walk
from gaintree.render.drawing.cards import Cards, typeset
from gaintree.render.language import LIST_COMMA, Wording
from gaintree.render.phrases import OR_MISSING, condition_text, edge_text, inert, level_text, percent_text
from gaintree.tree import MEAN, Tree

RATES = Wording(
    "{target} is {answer} in {high} of rows where {first}, against {low} where {second}.",
    "{first} 时，{target} 为 {answer} 的样本占 {high}；{second} 时占 {low}。",
)
MEANS = Wording(
    "{target} averages {high} where {first}, against {low} where {second}.",
    "{first} 时，{target} 平均为 {high}；{second} 时平均为 {low}。",
)
ONLY_TOGETHER = Wording(
    "{column} alone says nothing of {target}: the tree reads it together with the questions below it.",
    "单看 {column} 无法判断 {target}，决策树需要把它与后面的问题结合起来。",
)
NO_QUESTION = Wording(
    "The tree asks no question: it answers {target} = {answer} for every row.",
    "决策树没有任何划分：对所有样本都预测 {target} = {answer}。",
)
ONE_OF = Wording("{column} is {others} or {last}", "{column} 为 {others} 或 {last}")
ONE_OF_MANY = Wording("{column} is {some} or one of {n} others", "{column} 为 {some} 等 {total} 种取值之一")

_LEAST_SHARE = 0.05  # a smaller branch makes a poor headline
_MOST_LEVELS = 3


def _where(tree: Tree, branch: Branch, lang: str) -> str:
    condition = branch.condition
    or_missing = condition.missing and branch.split.saw_missing
    codes = condition.levels or ()
    column = tree.schema.columns[condition.column]
    if not codes:
        return f"{inert(column.name)} {typeset(edge_text(tree.schema, condition, lang, or_missing))}"
    if len(codes) == 1:
        return condition_text(tree.schema, condition, lang, or_missing)
    names = [level_text(column.levels[code], in_list=True) for code in codes[:_MOST_LEVELS]]
    name, comma = inert(column.name), LIST_COMMA(lang)
    if len(codes) <= _MOST_LEVELS:
        words = ONE_OF(lang, column=name, others=comma.join(names[:-1]), last=names[-1])
    else:
        words = ONE_OF_MANY(lang, column=name, some=comma.join(names[:2]), n=len(codes) - 2, total=len(codes))
    return words + (OR_MISSING(lang) if or_missing else "")


def finding(cards: Cards) -> str:
    tree, lang, phrases = cards.tree, cards.lang, cards.phrases
    target = inert(tree.schema.target)
    if tree.n_nodes == 1:
        return NO_QUESTION(lang, target=target, answer=cards.answer(0))
    filled = [branch for branch in walk(tree, 1) if branch.child and phrases.weights[branch.child] > 0]
    large = [b for b in filled if phrases.weights[b.child] >= _LEAST_SHARE * phrases.weights[0]]
    branches = sorted(large if len(large) > 1 else filled, key=lambda branch: -phrases.weights[branch.child])
    children = [branch.child or 0 for branch in branches]
    weights = phrases.weights[children]
    if phrases.classes:
        rates = tree.stats[children] / weights[:, None]
        contrast = weights @ (rates - weights @ rates / weights.sum()) ** 2
        # Two classes always tie, and the rarer is usually the one of interest.
        tied = np.flatnonzero(contrast >= contrast.max() * (1 - 1e-9))
        code = tied[np.argmin(tree.stats[0, tied])]
        figures, wording, answer = rates[:, code], RATES, phrases.classes[code]
    else:
        figures, wording, answer = tree.stats[children, MEAN], MEANS, ""
    highest, lowest = int(figures.argmax()), int(figures.argmin())
    if highest == lowest:
        column = tree.schema.columns[branches[0].condition.column]
        return ONLY_TOGETHER(lang, column=inert(column.name), target=target)
    write = percent_text if phrases.classes else cards.number
    return wording(
        lang,
        target=target,
        answer=answer,
        high=write(float(figures[highest])),
        low=write(float(figures[lowest])),
        first=_where(tree, branches[highest], lang),
        second=_where(tree, branches[lowest], lang),
    )
