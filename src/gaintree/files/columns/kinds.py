"""Deciding whether each column holds numbers, dates or text, and how it spells them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

import polars as pl

from gaintree.data.notes import note
from gaintree.errors import GaintreeError
from gaintree.files.columns import dates, numbers
from gaintree.files.columns.convert import Style, convert, convert_text, without_gap_numbers
from gaintree.files.columns.dates import DateStyle
from gaintree.files.columns.numbers import NumberStyle
from gaintree.files.columns.words import (
    GAPS,
    SHEET_ERRORS,
    alike_levels,
    are_one_word,
    is_gap_word,
    trim,
    usual_spellings,
)
from gaintree.files.options import ReadOptions
from gaintree.files.raw import RawTable, counted, listed
from gaintree.fitted import FileHabits
from gaintree.threads import in_parallel, thread_count

_SAMPLE = 2000
_FEW = 10  # distinct values that could as well be a list of levels
_MOST_NOTES = 8
_ROWS_WORTH_THREADS = 20_000


class ColumnReader:
    """Reads the columns of one table. Where a column is in doubt, the others may settle it.

    `usual` is how an earlier file, such as a model's training file, spelt numbers and dates.
    """

    def __init__(self, table: RawTable, options: ReadOptions, usual: FileHabits | None = None) -> None:
        self.table, self.options, self.usual = table, options, usual or FileHabits()
        self.gaps = (*GAPS, *table.gaps, *options.na_values, *self.usual.na_values)
        self.styles: dict[str, Style] = {}
        self.units: dict[str, str] = {}  # of the columns of numbers that have one
        self.holding_na: set[str] = set()  # text columns with the level NA, which may be R's missing value
        self._notes: dict[str, dict[str, None]] = {}

    def read_all(self, read: Callable[[str], pl.Series], names: Iterable[str]) -> pl.DataFrame:
        """The named columns as `read` gives them. The notes follow, in the columns' order."""
        names = list(names)
        threads = thread_count(None) if self.table.cells.height > _ROWS_WORTH_THREADS else 1
        columns = in_parallel(lambda name: self._tell_errors(name, read(name)).alias(name), names, threads)
        notes = [text for name in names for text in self._notes.pop(name, ())]
        for text in notes[:_MOST_NOTES]:
            note(text)
        if len(notes) > _MOST_NOTES:
            note(f"There are {counted(len(notes) - _MOST_NOTES, 'more such note')} on other columns.")
        return pl.DataFrame(columns)

    def cells(self, name: str) -> pl.Series:
        # Polars would take a name such as ^a$ for a pattern.
        cells = self.table.cells.get_column(name).alias("")
        if cells.dtype == pl.Binary:  # a UUID, or text from a writer that does not mark it as such
            try:
                return cells.cast(pl.String)
            except pl.exceptions.PolarsError:
                return cells.bin.encode("hex")
        if cells.dtype.is_nested():
            raise GaintreeError(
                f"The column {name!r} holds lists or records. Flatten it, or pass --ignore {name!r}."
            )
        return cells.cast(pl.String) if cells.dtype == pl.Null else cells

    def as_found(self, name: str) -> pl.Series:
        """The column as whichever kind its cells are."""
        cells = self.cells(name)
        if cells.dtype != pl.String:
            return without_gap_numbers(cells, self.gaps)
        sample = self._sample(cells)
        style = self.choose_style(name, sample)
        if style is None:
            return self.as_text(name)
        values, unread = self._convert(name, style, sample)
        if values.dtype.is_numeric() and self._holds_codes(name, values, sample):
            return self.as_text(name)
        if len(unread):
            self._judge_strays(name, values, unread)
            return self.as_text(name)
        self._tell_signs(name, sample)
        return values

    def as_numbers(self, name: str, fix: str) -> pl.Series:
        cells = self.cells(name)
        if cells.dtype.is_numeric() or cells.dtype in (pl.Duration, pl.Time):
            return without_gap_numbers(cells, self.gaps)
        if cells.dtype == pl.Boolean:
            return cells.cast(pl.Int64)
        sample = self._sample(cells.cast(pl.String))
        values, unread = self._convert(name, self._number_style(name, sample), sample)
        if len(unread):
            raise GaintreeError(f"{name!r} must hold numbers, but {self._quote(name, unread)}. {fix}")
        self._tell_signs(name, sample)
        return values

    def as_dates(self, name: str, fix: str) -> pl.Series:
        cells = self.cells(name)
        if cells.dtype in (pl.Date, pl.Datetime):
            return cells
        if cells.dtype == pl.Duration:
            raise GaintreeError(f"{name!r} must hold dates, but it holds durations. Convert it to dates.")
        sample = self._sample(cells.cast(pl.String))
        values, unread = self._convert(name, self._date_style(name, sample), sample)
        if len(unread):
            raise GaintreeError(f"{name!r} must hold dates, but {self._quote(name, unread)}. {fix}")
        return values

    def as_styled(self, name: str, style: Style) -> pl.Series:
        """A text column in the style that the file's earlier rows have shown."""
        values, unread = convert(self.cells(name), style, self.gaps)
        if len(unread):
            raise GaintreeError(
                f"{name!r} holds {'numbers' if isinstance(style, NumberStyle) else 'dates'}, but "
                f"{self._quote(name, unread)}. Correct it, or name it in --na-values if it marks a missing "
                f"value, or pass --categorical {name!r} if the column holds levels."
            )
        return values

    def as_levels(self, name: str, known: Collection[object] = ()) -> pl.Series:
        """The column with each distinct cell a level of its own. A `known` level is never a gap."""
        cells = self.cells(name)
        if cells.dtype != pl.String:
            return without_gap_numbers(cells, self.gaps)
        return convert_text(cells, [gap for gap in self.gaps if gap not in known])[0]

    def as_declared_levels(self, name: str) -> pl.Series:
        """The same, but plain whole numbers stay numbers, so that 2 comes before 10."""
        cells = self.as_levels(name)
        if cells.dtype != pl.String:
            return cells
        known = self._known(cells.unique())
        is_whole = len(known) and known.cast(pl.Int64, strict=False).cast(pl.String).equals(known)
        return cells.cast(pl.Int64, strict=False) if is_whole else cells

    def as_text(self, name: str) -> pl.Series:
        """The column as levels, with the spellings of one word merged into the commonest."""
        cells, levels = convert_text(self.cells(name), self.gaps)
        if "NA" in levels:
            self.holding_na.add(name)
        if not (groups := alike_levels(levels)):
            return cells
        merged = usual_spellings(groups, dict(cells.value_counts().iter_rows()))
        if apart := [group for group in groups if not are_one_word(group)]:
            self.tell(name, f"In {name!r}, {listed(apart[0])} differ only in letter case and are kept apart.")
        if merged:
            text, usual = next(iter(merged.items()))
            self.tell(
                name,
                f"In {name!r}, {text!r} (row {self.table.rows[(cells == text).arg_true()[0]]}) is read as "
                f"{usual!r}{f', and {len(merged) - 1:,} more likewise' * (len(merged) > 1)}. To keep "
                f"spellings that differ in case or punctuation apart, pass --categorical {name!r}.",
            )
        return cells.replace(merged)

    def choose_style(self, name: str, sample: pl.Series) -> Style | None:
        """How to read a column with these trimmed cells, none of them a gap; None for text."""
        distinct = sample.unique(maintain_order=True)
        if 2 * distinct.str.contains(r"\d").sum() < max(len(distinct), 1):
            return None
        if distinct.str.contains(r"^\d+-$").all():  # bands such as 50- and 55-, not negative numbers
            return None
        looks_dated = 2 * distinct.str.contains(dates.SHAPE).sum() >= len(distinct)
        if looks_dated and dates.are_seasons(distinct):
            return None
        if looks_dated and any(_reads_most(DateStyle(order), distinct) for order in ("dmy", "mdy", "ymd")):
            return self._date_style(name, distinct)
        style = self._number_style(name, distinct)
        if _reads_most(style, distinct) or _reads_most(style, sample):
            return style
        self._notes.pop(name, None)
        return None

    def habits(self) -> tuple[str | None, str | None]:
        """The decimal mark and the order of dates that the columns read so far have shown."""
        styles = self.styles.values()
        marks = {style.decimal for style in styles if isinstance(style, NumberStyle) and not style.whole}
        is_dated = any(isinstance(style, DateStyle) and not style.iso for style in styles)
        return (
            self.options.decimal or ("," if "," in (*marks, self.table.decimal) else None),
            self.options.date_order or (self._order_elsewhere if is_dated else None),
        )

    def _sample(self, cells: pl.Series) -> pl.Series:
        """Known cells from all along the column."""
        cells = cells.drop_nulls()
        spread = self._known(cells.gather_every(len(cells) // _SAMPLE + 1))
        return (
            spread
            if len(spread) >= min(len(cells), _FEW)
            else self._known(cells.unique(maintain_order=True)).head(_SAMPLE)
        )

    def _known(self, cells: pl.Series) -> pl.Series:
        cells = trim(cells, self.gaps).drop_nulls()
        return cells.filter(~is_gap_word(cells))

    def _convert(self, name: str, style: Style, sample: pl.Series) -> tuple[pl.Series, pl.Series]:
        cells = self.cells(name).cast(pl.String)
        values, unread = convert(cells, style, self.gaps)
        if len(unread) and len(cells) > _SAMPLE:
            # The cells that did not fit may show a style that the sample hid.
            wider = pl.concat([sample, self._known(cells[unread.head(_SAMPLE)])])
            choose = self._number_style if isinstance(style, NumberStyle) else self._date_style
            if (second := choose(name, wider)) != style:
                style = second
                values, unread = convert(cells, style, self.gaps)
        self.styles[name] = style
        return values, unread

    def _number_style(self, name: str, sample: pl.Series) -> NumberStyle:
        if not sample.cast(pl.Int64, strict=False).has_nulls():
            # A fraction may yet come, and is then read as the file's other fractions are.
            mark = self.options.decimal or "."
            if len(sample) < self.table.cells.height > _SAMPLE and self.table.separator == ";":
                mark = self.options.decimal or self._mark_elsewhere or ","
            return NumberStyle(mark, whole=True)
        if self.options.decimal is None and _surely_has_points(sample):
            return NumberStyle()
        unit = numbers.common_unit(sample, self.usual.units.values())
        marks = (self.options.decimal,) if self.options.decimal else numbers.fitting_marks(sample, unit)
        if len(marks) < 2:
            return NumberStyle(marks[0] if marks else ".", unit)
        if self._mark_elsewhere:
            return NumberStyle(self._mark_elsewhere, unit)
        separator = self.table.separator
        mark = numbers.likelier_mark(sample, separator)
        if separator != ",":
            mark = self.usual.decimal or mark
        example = sample.filter(sample.str.normalize("NFKC").str.contains("[.,]"))[0]
        value = NumberStyle(mark, unit).fully(pl.Series([example]))[0]
        if value is not None and (separator == ";" or mark == "," or (separator != "," and "," in example)):
            other = "point" if mark == "," else "comma"
            self.tell(
                name,
                f"In {name!r}, {example!r} is read as {value:.15g}. If the file has decimal {other}s, pass "
                f"--decimal '{',' if mark == '.' else '.'}'.",
            )
        return NumberStyle(mark, unit)

    def _date_style(self, name: str, sample: pl.Series) -> DateStyle:
        if iso := dates.iso_format(sample):
            return DateStyle(self.options.date_order or "dmy", iso)
        orders = (self.options.date_order,) if self.options.date_order else dates.fitting_orders(sample)
        if len(orders) > 1 and self.table.cells.height > _SAMPLE:
            orders = dates.fitting_orders(self._known(self.cells(name).cast(pl.String).unique()))
        if len(orders) < 2:
            return DateStyle(*orders)
        if order := self._order_elsewhere or self.usual.date_order:
            return DateStyle(order)
        example = dates.swappable(sample)
        where = self.cells(name).cast(pl.String).str.contains(example, literal=True).arg_true()[:1]
        raise GaintreeError(
            f"In {name!r}, day and month could be either way round: {self._quote(name, where)}. "
            "Pass --date-order dmy if the day comes first, or --date-order mdy if the month does."
        )

    def _samples(self) -> Iterator[pl.Series]:
        return (self._sample(cells.alias("")) for cells in self.table.cells if cells.dtype == pl.String)

    @cached_property
    def _mark_elsewhere(self) -> str | None:
        found = {self.table.decimal} - {None}
        for sample in self._samples():
            if _surely_has_points(sample):
                found.add(".")
            elif sample.str.contains(r"\d[.,]\d").any():
                marks = numbers.fitting_marks(sample)
                if len(marks) == 1 and _reads_most(NumberStyle(marks[0]), sample):
                    found.add(marks[0])
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _order_elsewhere(self) -> str | None:
        found = {orders for sample in self._samples() if len(orders := dates.fitting_orders(sample)) == 1}
        return found.pop()[0] if len(found) == 1 else None

    def _holds_codes(self, name: str, values: pl.Series, sample: pl.Series) -> bool:
        if self.table.form == "Parquet" and values.dtype == pl.Int64 and values.n_unique() <= 2 * _FEW:
            return True  # stored as text on purpose
        if values.dtype != pl.Int64 and sample.str.contains(r"\d[.,]\d").any():
            return False
        if (coded := self.cells(name).str.contains(numbers.CODE).arg_true()).is_empty():
            return False
        if sample.n_unique() > 2 * _FEW:
            self.tell(
                name,
                f"{name!r} is read as codes, since {self._quote(name, coded[:1])}. "
                f"To read it as numbers, pass --numeric {name!r}.",
            )
        return True

    def _judge_strays(self, name: str, values: pl.Series, unread: pl.Series) -> None:
        """Refuse slips among numbers or dates. Other words, as in 1, 2, 3+, make the column text."""
        kind = "numbers" if values.dtype.is_numeric() else "dates"
        known = values.drop_nulls()
        words = trim(self.cells(name)[unread])
        is_measured = known.n_unique() > _FEW or kind == "dates" or bool((known % 1 != 0).any())
        if is_measured:
            are_slips = words.n_unique() <= 3 or len(unread) <= len(known) / 10
        else:
            are_slips = len(known) >= 3 and known.n_unique() > 1 and len(unread) <= max(1, len(known) / 100)
        self._notes.pop(name, None)
        del self.styles[name]
        if are_slips:
            raise GaintreeError(
                f"{name!r} holds {kind}, but {self._quote(name, unread)}. Correct it, or pass "
                f"--na-values {words[0][:40]!r} if it marks a missing value, or --categorical {name!r} if "
                "the column holds levels."
            )
        self.tell(name, f"{name!r} is read as text: besides {kind}, {self._quote(name, unread[:1])}.")

    def _tell_signs(self, name: str, sample: pl.Series) -> None:
        style = self.styles[name]
        if not isinstance(style, NumberStyle) or not style.quickly(sample).has_nulls():
            return
        if len(signs := numbers.currencies(sample)) > 1:
            raise GaintreeError(f"{name!r} mixes the currencies {listed(signs)}. Convert it to one of them.")
        percent = sample.str.contains("[%％]")
        if percent.any() and (style.fully(sample.filter(~percent)).abs().is_between(0, 1, "none")).any():
            raise GaintreeError(
                f"{name!r} mixes percentages such as {sample.filter(percent)[0]!r} with bare fractions. "
                "Write them all one way."
            )
        if unit := numbers.unit_of(sample, style):
            self.units[name] = unit

    def _tell_errors(self, name: str, values: pl.Series) -> pl.Series:
        """Count the failed formulas among the cells that were read as missing."""
        cells = self.cells(name)
        if cells.dtype == pl.String and values.null_count() > cells.null_count():
            errors = [*SHEET_ERRORS, *(gap for gap in self.table.gaps if gap.startswith("#"))]
            if len(failed := (values.is_null() & cells.is_in(errors)).arg_true()):
                self.tell(name, f"In {name!r}, an error is read as missing: {self._quote(name, failed)}.")
        return values

    def _quote(self, name: str, positions: pl.Series) -> str:
        text = str(self.cells(name)[positions[0]]).strip()
        others = f" (and {counted(len(positions) - 1, 'more row')} like it)" * (len(positions) > 1)
        if self.table.header and positions.to_list() == [0] and not any(map(str.isdigit, text)):
            others = " (if that is a row of units, delete it)"
        return f"row {self.table.rows[positions[0]]} holds {text[:60]!r}{others}"

    def tell(self, name: str, text: str) -> None:
        """Keep a note on a column, for `read_all` to give."""
        self._notes.setdefault(name, {})[text] = None


def _reads_most(style: Style, sample: pl.Series) -> bool:
    if 2 * style.quickly(sample).null_count() <= len(sample):
        return True
    return 2 * style.fully(sample).null_count() <= len(sample)


def _surely_has_points(sample: pl.Series) -> bool:
    if sample.cast(pl.Float64, strict=False).has_nulls():
        return False
    return bool((sample.str.contains(".", literal=True) & ~sample.str.contains(numbers.TWO_WAY)).any())
