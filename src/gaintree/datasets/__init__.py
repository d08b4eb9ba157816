"""The tables that `gaintree demo` learns from. `read_table(path("tennis"))` reads one."""

from pathlib import Path

from gaintree.errors import GaintreeError

_FILES = {"watermelon": "watermelon.csv", "tennis": "tennis.csv", "mushroom": "mushroom.csv.gz"}

CREDITS = {
    "watermelon": "Watermelon data set 2.0, from Zhou Zhihua, Machine Learning (2016), table 4.1.",
    "tennis": "The weather table, from J. R. Quinlan, Induction of Decision Trees (1986).",
    "mushroom": (
        "Mushroom, UCI Machine Learning Repository (doi:10.24432/C5959T, CC BY 4.0), given by J. Schlimmer "
        "from The Audubon Society Field Guide to North American Mushrooms (1981), here with its one-letter "
        "codes spelt out. It is no guide to what may be eaten."
    ),
}


def path(name: str) -> Path:
    """The file of the table "watermelon", "tennis" or "mushroom"."""
    if name not in _FILES:
        raise GaintreeError(f"There is no shipped table {name!r}. Choose one of: {', '.join(_FILES)}.")
    return Path(__file__).with_name(_FILES[name])
