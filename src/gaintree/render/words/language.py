"""English and Chinese wording. Each module keeps its own, as `Wording` constants beside their use.

Wording for a terminal keeps to ASCII in English and to GBK in Chinese, so that any console can show it.
"""

from dataclasses import dataclass

from gaintree.errors import GaintreeError

LANGUAGES = ("en", "zh")


def check_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise GaintreeError(f"There is no language {lang!r}. Use 'en' for English or 'zh' for Chinese.")
    return lang


@dataclass(frozen=True, slots=True)
class Wording:
    """One phrase in each language, as a `str.format` template.

    Examples
    --------
    >>> leaves = Wording("{n} leaves", "{n} 个叶结点", one="1 leaf")
    >>> leaves("en", n=1), leaves("zh", n=9)
    ('1 leaf', '9 个叶结点')
    """

    en: str
    zh: str
    one: str | None = None  # the English where `n` is 1

    def template(self, lang: str) -> str:
        return self.en if check_language(lang) == "en" else self.zh

    def __call__(self, lang: str, /, **values: object) -> str:
        if lang != "en":
            return self.template(lang).format_map(values)
        return (self.one if self.one and values["n"] in (1, "1") else self.en).format_map(values)


COMMA = Wording(", ", "，")
LIST_COMMA = Wording(", ", "、")
SEMICOLON = Wording("; ", "；")
SENTENCE_GAP = Wording(" ", "")
ROWS = Wording("{n} rows", "{n} 个样本", one="1 row")
NO_ROWS = Wording("no rows", "无样本")
LEAVES = Wording("{n} leaves", "{n} 个叶结点", one="1 leaf")
NODE = Wording("node {n}", "结点 {n}")
