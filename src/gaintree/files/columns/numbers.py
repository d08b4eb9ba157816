"""Numbers as people write them: 1,234.5 and 1.234,5 and (€95) and 15%."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CNY|RMB|JPY|CHF|元"
_SIGN_BEFORE = rf"^([-+(]?) ?(?:{_CURRENCY}) *"
_ACCOUNTING_ZERO = r"^\p{Sc} *-\?*$|^-\?* *\p{Sc}$"
_SIGN_AFTER = rf" ?(?:%|{_CURRENCY})([-)]?)$"
_UNIT = r"\d( ?[\p{L}°][\p{L}°/]{0,11}[23]?)$"

# 1.234 is a thousand and more, or one and a bit.
TWO_WAY = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
# Digits that name something: zeros lead them, or there are too many for a number.
CODE = r"^\s*(?:0[0-9]+|[0-9]{19,})\s*$"


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    decimal: str = "."
    unit: str = ""  # typed after every number, such as " kg"
    whole: bool = False  # no cell seen so far has a fraction

    def quickly(self, cells: pl.Series) -> pl.Series:
        """The cells that are bare numbers; null for the rest."""
        if self.whole:
            return cells.cast(pl.Int64, strict=False)
        if self.decimal == ",":
            cells = cells.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
        return cells.cast(pl.Float64, strict=False)

    def fully(self, cells: pl.Series) -> pl.Series:
        """Trimmed cells as floats; null for those that are no number in this style."""
        other = "," if self.decimal == "." else "."
        grouping = f"[{other} '’]"
        grouped = rf"[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{2}})*(?:{grouping}[0-9]{{3}})+"
        if other == ".":  # lakhs and crores go with a decimal point only
            grouped = rf"[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})+"
        finite = rf"(?:{grouped}|[0-9]*)(?:[{self.decimal}][0-9]*)?(?:e[-+]?[0-9]+)?"
        shape = rf"(?i)^([-+]?(?:{finite}|inf(?:inity)?))$"
        number = (
            pl.first()
            .str.normalize("NFKC")
            .str.strip_suffix(self.unit)
            .str.replace_many(["−", "–", "∞"], ["-", "-", "inf"])
            .str.replace(_ACCOUNTING_ZERO, "0")
            .str.replace(_SIGN_BEFORE, "${1}")
            .str.replace(_SIGN_AFTER, "${1}")
            .str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
            .str.extract(shape)
            .str.replace_all(grouping, "")
            .str.replace(",", ".", literal=True)
            .cast(pl.Float64, strict=False)
        )
        return cells.to_frame().select(number).to_series()


def fitting_marks(sample: pl.Series, unit: str = "") -> tuple[str, ...]:
    """The decimal marks under which most of the cells are numbers: both if that would change a value."""
    by_point, by_comma = (NumberStyle(mark, unit).fully(sample) for mark in ".,")
    if by_point.null_count() != by_comma.null_count():
        return (".",) if by_point.null_count() < by_comma.null_count() else (",",)
    return () if by_point.equals(by_comma) else (".", ",")


def likelier_mark(sample: pl.Series, separator: str | None) -> str:
    """The decimal mark of cells such as 1,234 or 1.234, when nothing else in the file tells."""
    if separator != ";" or sample.str.contains("[$£¥￥]").any():
        return "."
    # Beside bare whole numbers, a mark that always has three digits after it groups thousands.
    groups = not sample.str.contains("[.,]").all()
    return "," if sample.str.contains(",", literal=True).any() != groups else "."


def common_unit(sample: pl.Series, known: Collection[str] = ()) -> str:
    """The unit that follows every cell, if there is one and the cells are not labels such as 1A and 2A."""
    units = sample.str.normalize("NFKC").str.extract(_UNIT).unique()
    if len(units) != 1 or (unit := units.item()) is None:
        return ""
    return unit if unit.startswith((" ", "°")) or unit in known or sample.n_unique() > 10 else ""


def currencies(sample: pl.Series) -> list[str]:
    return sorted(sample.str.normalize("NFKC").str.extract(r"(\p{Sc})").drop_nulls().unique())


def unit_of(sample: pl.Series, style: NumberStyle) -> str:
    """The unit, the currency or the percent sign that the cells have; "" if they are bare."""
    signs = sample.str.normalize("NFKC").str.extract(r"(%|\p{Sc}|元)").drop_nulls()
    return signs[0] if len(signs) else style.unit.strip()


def shifted(values: pl.Series, places: int) -> pl.Series:
    """The decimal point moved to the right. Multiplying would make 0.07 into 7.000000000000001."""
    parts = values.cast(pl.Float64).cast(pl.String).str.split_exact("e", 1).struct.unnest()
    power = parts.to_series(1).cast(pl.Int64).fill_null(0) + places
    moved = (parts.to_series(0) + "e" + power.cast(pl.String)).cast(pl.Float64, strict=False)
    return moved.fill_null(values.cast(pl.Float64)).alias(values.name)
