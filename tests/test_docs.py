"""The tutorials' commands and Python examples run, and print what the pages show.

A `console` block holds commands after `$ `, each followed by its output, notes included. A `pycon` block
holds a Python session, and a `python` block a script. In any output, `...` stands for text left out.
A block after `<!-- file: NAME -->` is saved under that name. Each page runs top to bottom in a fresh folder.
"""

import doctest
import re
import shlex
import subprocess
import sys
import warnings
from os import environ
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [
    *sorted(DOCS.parent.glob("README*.md")),
    *sorted(DOCS.glob("tutorial-*.md")),
    *(DOCS / f"{name}.md" for name in ("explaining", "api", "algorithms", "coming-from")),
]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\s*)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS


def run_command(command):
    program, *arguments = shlex.split(command)
    start = {"gaintree": [sys.executable, "-m", "gaintree"], "python": [sys.executable]}[program]
    done = subprocess.run(
        [*start, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**environ, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"},
    )
    assert done.returncode == 0, f"$ {command}\n{done.stdout}"
    # Whether the kernels are compiled yet depends on what ran before.
    return re.sub(r"(?im)^.*compil.*\n", "", done.stdout)


def check_console(block):
    for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        printed = run_command(command)
        if shown.strip():
            matches = doctest.OutputChecker().check_output(shown.strip("\n"), printed.strip("\n"), FLAGS)
            assert matches, f"$ {command}\n--- the page shows\n{shown}\n--- it prints\n{printed}"


def check_session(block, names):
    test = doctest.DocTestParser().get_doctest(block, names, "example", None, 0)
    complaints = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS | doctest.NORMALIZE_WHITESPACE)
    runner.run(test, out=complaints.append, clear_globs=False)
    assert not complaints, "".join(complaints)
    names.update(test.globs)


def run_page(text):
    """Returns the number of blocks that were run."""
    names, count = {}, 0
    for file, language, block in BLOCK.findall(text):
        with warnings.catch_warnings(action="ignore"):
            if file:
                Path(file).write_text(block, encoding="utf-8")
            elif language == "console":
                check_console(block)
            elif language == "pycon" or block.startswith(">>> "):
                check_session(block, names)
            elif language == "python":
                exec(block, names)
            else:
                assert not re.search(r"^(\$ )?gaintree ", block, re.MULTILINE), "Use a console block."
                continue
        count += 1
    return count


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_runs_and_prints_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_page(page.read_text(encoding="utf-8")) > 0


@pytest.mark.parametrize(
    "page",
    ['```console\n$ python -c "print(1)"\n2\n```', "```pycon\n>>> 1 + 1\n3\n```"],
    ids=["console", "pycon"],
)
def test_a_wrong_output_is_caught(page):
    with pytest.raises(AssertionError):
        run_page(page)
