"""The fixed text of the exported programs, which is kept in templates/."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    """Fill a template. Values go in as they are, so the caller quotes users' text for the language."""
    environment = Environment(
        loader=PackageLoader("gaintree.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"{template}.jinja").render(repr=repr, **values)
