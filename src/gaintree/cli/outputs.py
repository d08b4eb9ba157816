"""Where results go: checking output files before any work, and printing or saving a document."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gaintree.cli import console
from gaintree.errors import GaintreeError
from gaintree.files.atomic import write_atomically

if TYPE_CHECKING:
    from gaintree.render.document import Printable

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".jsonl", ".arff", ".data", ".gz")
_FORMAT_OF_SUFFIX = {".md": "markdown", ".html": "html", ".htm": "html"}


def check_outputs(
    outputs: Iterable[str | None], inputs: Iterable[str | None], *, tables: bool = False
) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output.

    Unless the outputs are `tables`, a name such as test.csv is taken for a slip that would cost that file.
    """
    sources = [source for source in inputs if source is not None]
    taken = set()
    for output in outputs:
        if output is None:
            continue
        path = Path(output).expanduser()
        if any(_is_same_file(path, source) for source in sources):
            raise GaintreeError(f"{output} is an input, and is never written over. Give another name.")
        if os.path.isdir(path):
            raise GaintreeError(f"Cannot write {output!r}: it is a folder. Give a file's name.")
        if not os.path.isdir(path.parent):
            raise GaintreeError(f"Cannot write {output}: its folder does not exist. Create it first.")
        if not tables and path.suffix.lower() in _TABLE_SUFFIXES:
            raise GaintreeError(
                f"{output} is named like a table, and this output is not one. Give another name."
            )
        if os.path.realpath(path) in taken:
            raise GaintreeError(f"Two outputs are both named {output}. Give each its own name.")
        taken.add(os.path.realpath(path))


def _is_same_file(output: Path, source: str) -> bool:
    with suppress(OSError):
        read = os.fstat(0) if source == "-" else Path(source).expanduser().stat()
        return output.is_file() and os.path.samestat(output.stat(), read)
    return False


def deliver(content: str | bytes, output: str | None) -> None:
    if output is None:
        console.emit(content)
    else:
        write_atomically(output, content)
        wrote(output)


def wrote(output: str) -> None:
    console.tell(f"Wrote {output}.")


def deliver_document(document: "Printable", format: str | None, output: str | None) -> None:
    """Print or save as text, Markdown or HTML: by default, what the output's name suggests."""
    format = format or _FORMAT_OF_SUFFIX.get(Path(output or "").suffix.lower(), "text")
    write = {"text": document.to_text, "markdown": document.to_markdown, "html": document.to_html}[format]
    text = write().removesuffix("\n") + "\n"
    if format == "text" and output is None:
        console.say(text)
    else:
        deliver(text, output)
