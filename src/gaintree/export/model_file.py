"""Saving and loading a fitted model as JSON. docs/model-format.md specifies the file."""

import codecs
import os
import warnings
from dataclasses import fields
from pathlib import Path
from typing import Any, get_type_hints

import orjson

from gaintree.errors import GaintreeError, GaintreeNote
from gaintree.export import soundness
from gaintree.export.json_tree import read_tree, write_tree
from gaintree.export.json_values import Damage, Section, write_line, write_value
from gaintree.files.atomic import write_atomically
from gaintree.fitted import FileHabits, Fitted, SizeCurve, SizePoint
from gaintree.recipe import Recipe
from gaintree.schema import Column, Kind, LeftOut, Level, Schema

FORMAT = "gaintree-model"
VERSION = 1
MAX_BYTES = 2**30

_POINT_FIGURES = "train_error", "cv_error", "cv_std", "cp"


def save(fitted: Fitted, path: str | os.PathLike[str]) -> None:
    """Write the model atomically, and only if `load` would take it back."""
    try:
        soundness.check(fitted)
        document = _write_model(fitted)
        _read_recipe(Section(document["recipe"], "recipe"))
        content = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    except (Damage, orjson.JSONEncodeError) as error:
        raise GaintreeError(f"The model cannot be saved: {error}. Nothing was written.") from None
    if len(content) > MAX_BYTES:
        raise GaintreeError(
            f"The model would take {len(content):,} bytes, and a model file holds {MAX_BYTES:,} at most. "
            "Fit a smaller tree, with max_depth or max_leaf_nodes."
        )
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> Fitted:
    """Read a model file of this or any earlier release. Nothing in it is run."""
    document = _parse(_read_bytes(path), path)
    try:
        version = document.value("version", int)
        document.require(version > 0, "version", "is not a version")
        if version > VERSION:
            raise GaintreeError(
                f"{path} was saved by a newer gaintree, in format version {version}; this one reads up to "
                f"version {VERSION}. Upgrade gaintree to open it."
            )
        fitted = Fitted(
            read_tree(document.section("tree"), _read_schema(document)),
            _read_recipe(document.section("recipe")),
            None if document.raw("size_curve") is None else _read_curve(document.section("size_curve")),
            validation_share=document.value("validation_share", float | None),
            habits=_read_habits(document.section("file_habits")),
        )
        soundness.check(fitted)
    except Damage as damage:
        raise _damaged(path, str(damage)) from None
    return fitted


def _damaged(path: str | os.PathLike[str], fault: str) -> GaintreeError:
    return GaintreeError(f"The model file {path} is damaged: {fault}. Restore it from a copy, or fit again.")


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    content = bytearray()
    try:
        with Path(path).expanduser().open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size  # 0 for a pipe, which is measured as it comes
            while max(size, len(content)) <= MAX_BYTES:
                if not (chunk := stream.read(2**22)):
                    return bytes(content).removeprefix(codecs.BOM_UTF8)
                content += chunk
    except OSError as error:
        raise GaintreeError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from None
    raise GaintreeError(
        f"{path} is larger than a model file can be ({MAX_BYTES:,} bytes). Check that it is the right file."
    )


def _parse(content: bytes, path: str | os.PathLike[str]) -> Section:
    try:
        document = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if content.lstrip()[:1] in (b"{", b""):
            # Bytes that are not UTF-8 are reported at position 0, wherever they are.
            where = f" at line {error.lineno}, column {error.colno}" if error.pos else ""
            raise _damaged(path, f"it is cut off, or is not valid UTF-8 JSON{where}") from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise GaintreeError(
            f"{path} is not a gaintree model. Give the UTF-8 JSON file that `gaintree fit -o` or "
            "`model.save` wrote."
        )
    return Section(document)


def _write_model(fitted: Fitted) -> dict[str, Any]:
    schema, recipe, curve, habits = fitted.tree.schema, fitted.recipe, fitted.curve, fitted.habits
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": write_line({"name": schema.target, "classes": write_value(schema.classes)}),
        "named_columns": bool(schema.named),
        "columns": [
            write_line({"name": column.name, "kind": column.kind.value, "levels": write_value(column.levels)})
            for column in schema.columns
        ],
        "left_out": [
            write_line({"name": column.name, "position": column.position, "reason": column.reason})
            for column in schema.left_out
        ],
        "recipe": {field.name: write_value(getattr(recipe, field.name)) for field in fields(recipe)},
        "size_curve": None if curve is None else _write_curve(curve),
        "validation_share": write_value(fitted.validation_share),
        "file_habits": write_line(_write_habits(habits)),
        "tree": write_tree(fitted.tree),
    }


def _write_curve(curve: SizeCurve) -> dict[str, Any]:
    points = [
        write_line({key: write_value(getattr(point, key)) for key in ("leaves", *_POINT_FIGURES)})
        for point in curve.points
    ]
    return {"measure": curve.measure, "chosen": int(curve.chosen), "points": points}


def _read_column(part: Section) -> Column:
    kind = part.value("kind", str)
    part.require(kind in tuple(Kind), "kind", f"must be one of {', '.join(Kind)}")
    return Column(part.value("name", str), Kind(kind), tuple(part.value("levels", list[Level])))


def _read_schema(document: Section) -> Schema:
    target = document.section("target")
    classes = target.value("classes", list[Level] | None)
    return Schema(
        columns=tuple(map(_read_column, document.sections("columns"))),
        target=target.value("name", str),
        classes=None if classes is None else tuple(classes),
        left_out=tuple(
            LeftOut(part.value("name", str), part.value("position", int), part.value("reason", str))
            for part in document.sections("left_out")
        ),
        named=document.value("named_columns", bool),
    )


def _read_recipe(part: Section) -> Recipe:
    """Parameters go by their public names, so a file that predates one gets its default."""
    types = get_type_hints(Recipe)
    part.raw("algorithm")
    if unknown := sorted(part.members.keys() - types.keys()):
        warnings.warn(
            f"The model was fitted with parameters that this gaintree does not have: {unknown}. "
            "It predicts as it did, but fitting it again may give another tree.",
            GaintreeNote,
            stacklevel=2,
        )
    return Recipe(**{name: part.value(name, types[name]) for name in types if name in part.members})


def _read_curve(part: Section) -> SizeCurve:
    types = get_type_hints(SizePoint)
    points = tuple(
        SizePoint(**{key: point.value(key, types[key]) for key in ("leaves", *_POINT_FIGURES)})
        for point in part.sections("points")
    )
    return SizeCurve(part.value("measure", str), points, part.value("chosen", int))


def _write_habits(habits: FileHabits) -> dict[str, Any]:
    always = {"na_values": habits.na_values, "decimal": habits.decimal, "date_order": habits.date_order}
    optional = {"units": dict(habits.units), "weight": habits.weight}
    return always | {key: value for key, value in optional.items() if value}


def _read_habits(part: Section) -> FileHabits:
    units = Section(part.members.get("units", {}), "file_habits.units")
    return FileHabits(
        na_values=tuple(part.value("na_values", list[str])),
        decimal=part.value("decimal", str | None),
        date_order=part.value("date_order", str | None),
        units={name: units.value(name, str) for name in units.members},
        weight=part.value("weight", str) if "weight" in part.members else None,
    )
