"""Gains, evaluations and tree sizes as tables that line up, in Chinese too."""

from gaintree.render.tables.evaluations import evaluation_table
from gaintree.render.tables.gains import gains_table
from gaintree.render.tables.sizes import curve_table, curve_text

__all__ = ["curve_table", "curve_text", "evaluation_table", "gains_table"]
