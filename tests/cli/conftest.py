import csv
import io
from dataclasses import dataclass

import pytest

from gaintree.cli import run


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out, newline="")))

    def column(self, name):
        header, *body = self.rows
        return [row[header.index(name)] for row in body]


@pytest.fixture
def gaintree(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process and in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        outcome = Outcome(run(list(map(str, arguments))), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        if status == 2:
            assert outcome.out == ""
            assert outcome.err.count("Error: ") == 1
        return outcome

    return command
