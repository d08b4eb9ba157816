"""Rows' reasons in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gaintree.conditions import format_value
from gaintree.data.dataset import Columns
from gaintree.explain.reasons import Answered, Original, Reason, State, Tracer, Turn
from gaintree.progress import report
from gaintree.render.document import Block, Lines, Printable
from gaintree.render.words.language import COMMA, NODE, SEMICOLON, Wording
from gaintree.render.words.phrases import NodePhrases, inert, level_text, percent_text
from gaintree.tree import SPREAD, Tree

TITLE = Wording("Reasons", "预测依据")
ROW = Wording("Row {n}: {verdict}", "第 {n} 行：{verdict}")
LIKELY = Wording(" (probability {probability})", "（概率 {probability}）")
IS_MISSING = Wording("{column} is missing", "{column} 缺失")
IS_PRESENT = Wording("{column} = {value} (not missing)", "{column} = {value}（不缺失）")
IS_UNSEEN = Wording("{column} = {value} is unseen in training", "{column} = {value} 在训练中未见过")
SOME_UNSEEN = Wording("{column} has a level unseen in training", "{column} 的取值在训练中未见过")
IS_UNLISTED = Wording(
    "{column} = {value} has no training rows here", "{column} = {value} 在此结点没有训练样本"
)
STANDS_IN = Wording("{cell}, so {surrogate} stands in", "{cell}，改用 {surrogate}")
SIDED = Wording("{cell}, and goes as missing values do", "{cell}，随缺失值的方向")
SPREADS = Wording("{cell}, so every branch counts", "{cell}，进入所有分支")
STAYS = Wording("{cell}, so this node answers", "{cell}，由本结点作答")
PART = Wording("{share} to ", "{share} 进入")
ANSWERS = Wording("{answer} ({contents})", "{answer}（{contents}）")
MIXED = Wording("mixed from {n} nodes: {parts}", "综合 {n} 个结点：{parts}")
MIXED_PART = Wording("{share} node {n} ({answer})", "{share} 结点 {n}（{answer}）")
OTHERS = Wording("{n} more", "另 {n} 个")
LONE_LEAF = Wording("the tree has one leaf", "决策树只有一个叶结点")
MORE_ROWS = Wording(
    "... and {n} more rows. Index or slice the reasons to see them, or call to_text().",
    "……另有 {n} 行。可用下标或切片查看，或调用 to_text()。",
)

_ROWS_IN_REPR = 20
_ROWS_A_REPORT = 2000
_PARTS_IN_LINE = 4
_DEEPEST_INDENT = 20


@dataclass(frozen=True, repr=False)
class WrittenReason(Reason):
    """A `Reason` with its words: `text` has a line a turn, and `line` is one line."""

    text: str
    line: str

    def __repr__(self) -> str:
        return self.text


class Reasons(Printable, Sequence[WrittenReason]):
    """Why each row gets its answer. A row's reason is worked out when it is asked for."""

    def __init__(self, tracer: Tracer, phrases: NodePhrases, rows: range) -> None:
        self.lang = phrases.lang
        self._tracer, self._phrases, self._rows = tracer, phrases, rows
        self._columns = phrases.tree.schema.columns

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        rows = self._rows[index]
        if isinstance(rows, range):
            return Reasons(self._tracer, self._phrases, rows)
        reason = self._tracer.reason(rows)
        return WrittenReason(
            **vars(reason), text="\n".join(self._account(rows, reason)), line=self._line(reason)
        )

    def lines(self) -> list[str]:
        """One line for each row, to stand beside its prediction in a table."""
        lines: list[str] = []
        for start in range(0, len(self), _ROWS_A_REPORT):
            lines += [
                self._line(self._tracer.reason(row)) for row in self._rows[start : start + _ROWS_A_REPORT]
            ]
            report("Writing reasons", len(lines), len(self))
        return lines

    def _title(self) -> str:
        return TITLE(self.lang)

    def _blocks(self) -> Iterator[Block]:
        return (Lines(self._account(row, self._tracer.reason(row))) for row in self._rows)

    def __str__(self) -> str:
        return self.to_text()

    def _rest(self) -> str:
        return MORE_ROWS(self.lang, n=f"{len(self) - _ROWS_IN_REPR:,}") if len(self) > _ROWS_IN_REPR else ""

    def __repr__(self) -> str:
        return f"{self[:_ROWS_IN_REPR].to_text()}\n\n{self._rest()}".rstrip()

    def _repr_html_(self) -> str:
        return Printable._repr_html_(self[:_ROWS_IN_REPR]) + self._rest()

    def _cell(self, cell: Answered) -> str:
        column, condition = self._columns[cell.column], cell.condition
        name = inert(column.name)
        if cell.state is State.MISSING:
            return IS_MISSING(self.lang, column=name)
        if cell.value is None:
            return SOME_UNSEEN(self.lang, column=name)
        if condition is None:
            wording = IS_UNSEEN if cell.state is State.UNSEEN else IS_UNLISTED
            return wording(self.lang, column=name, value=level_text(str(cell.value)))
        if condition.levels is not None:
            return f"{name} = {level_text(cell.value)}"
        value = format_value(column, cell.value)
        if condition.high is not None:
            return f"{name} = {value} <= {format_value(column, condition.high)}"
        if condition.low is not None:
            return f"{name} = {value} > {format_value(column, condition.low)}"
        return IS_PRESENT(self.lang, column=name, value=value)

    def _spreads(self, turn: Turn) -> bool:
        placed = turn.cell.state is State.KNOWN or turn.surrogate is not None
        return not placed and bool(turn.to) and self._phrases.tree.missing.item(turn.node - 1) == SPREAD

    def _turn(self, turn: Turn) -> str:
        cell = self._cell(turn.cell)
        if turn.cell.state is State.KNOWN:
            return cell
        if turn.surrogate is not None:
            return STANDS_IN(self.lang, cell=cell, surrogate=self._cell(turn.surrogate))
        if not turn.to:
            return STAYS(self.lang, cell=cell)
        if self._spreads(turn):
            return SPREADS(self.lang, cell=cell)
        return cell if turn.cell.state is State.MISSING else SIDED(self.lang, cell=cell)

    def _end(self, node: int) -> str:
        phrases = self._phrases
        contents = COMMA(self.lang).join(filter(None, (phrases.size(node), phrases.purity(node))))
        return ANSWERS(self.lang, answer=phrases.answer(node), contents=contents)

    def _verdict(self, reason: Reason) -> str:
        schema = self._phrases.tree.schema
        if reason.probabilities is None or schema.classes is None:
            return f"{inert(schema.target)} = {self._phrases.number(float(reason.answer))}"
        probability = percent_text(reason.probabilities[schema.classes.index(reason.answer)], 1)
        likely = LIKELY(self.lang, probability=probability)
        return f"{inert(schema.target)} = {level_text(reason.answer)}{likely}"

    def _account(self, row: int, reason: Reason) -> list[str]:
        """A line for each node that the row meets, set further in below each node that spreads it."""
        lang, tree = self.lang, self._phrases.tree
        turns = {turn.node: turn for turn in reason.turns}
        lines = [ROW(lang, n=row + 1, verdict=self._verdict(reason))]
        pending = [(1, 1, 1.0, False)]
        while pending:
            node, level, share, opens = pending.pop()
            start = "  " * min(level, _DEEPEST_INDENT)
            start += (PART(lang, share=percent_text(share, 1)) if opens else "") + NODE(lang, n=node)
            turn = turns.get(node)
            words = [self._turn(turn)] if turn else []
            if turn is None or not turn.to:
                words.append(self._end(node - 1))
            elif self._spreads(turn):
                parts = [(child, share * tree.share.item(child - 1)) for child in reversed(turn.to)]
                pending += [(child, level + 1, part, True) for child, part in parts]
            else:
                pending.append((turn.to[0], level + opens, share, False))
            lines.append(f"{start}: {': '.join(words)}")
        return lines

    def _line(self, reason: Reason) -> str:
        lang = self.lang
        words = list(dict.fromkeys(map(self._turn, reason.turns))) or [LONE_LEAF(lang)]
        if len(reason.ends) > 1:
            ends = sorted(reason.ends, key=lambda end: -end.share)
            parts = [
                MIXED_PART(lang, share=percent_text(share, 1), n=node, answer=self._phrases.answer(node - 1))
                for node, share in ends[:_PARTS_IN_LINE]
            ]
            if len(ends) > _PARTS_IN_LINE:
                parts.append(OTHERS(lang, n=len(ends) - _PARTS_IN_LINE))
            words.append(MIXED(lang, n=len(ends), parts=COMMA(lang).join(parts)))
        return SEMICOLON(lang).join(words)


def why(
    tree: Tree, columns: Columns, n_rows: int, lang: str = "en", original: Original | None = None
) -> Reasons:
    """Each encoded row's path in its own values. `original(column, row)` lets an unseen level be named."""
    phrases = NodePhrases(tree, lang)
    return Reasons(Tracer(tree, columns, n_rows, original), phrases, range(n_rows))
