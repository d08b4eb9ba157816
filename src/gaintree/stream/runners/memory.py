"""A memory limit, and the sizes of chunks, count tables and nodes that keep within it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from gaintree.errors import GaintreeError

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?)b?|b)", re.IGNORECASE)
_LEAST_LIMIT = 10_000
# Python, Polars and the compiled engine, before any row is read.
_LIBRARIES = 300_000_000
_LARGEST_CHUNK = 96_000_000


def parse_limit(limit: str | float) -> int:
    """Bytes, from a number of them or from text such as 1GB or 512MiB."""
    size = 0.0
    if isinstance(limit, str) and (found := _SIZE.fullmatch(limit.strip())):
        size = float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index((found[2] or " ").lower())
    elif isinstance(limit, Real):
        size = float(limit)
    if not _LEAST_LIMIT <= size < 2**63:
        raise GaintreeError(f"The memory limit must be a size with its unit, such as 1GB, not {limit!r}.")
    return int(size)


def default_limit() -> int:
    """Half of the memory of the machine, or of the container. What is free would change from run to run."""
    import psutil

    total = psutil.virtual_memory().total
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            total = min(total, int(Path(path).read_text()))
    return total // 2


def size_text(size: float) -> str:
    power = min(max((len(str(int(size))) - 1) // 3, 1), 4)
    return f"{size / 1000**power:.3g} {'kMGT'[power - 1]}B"


@dataclass(frozen=True)
class Budget:
    """What one process may hold."""

    limit: int

    @classmethod
    def of(cls, limit: str | float | None) -> "Budget":
        return cls(default_limit() if limit is None else parse_limit(limit))

    @property
    def working(self) -> int:
        return max(self.limit - _LIBRARIES, self.limit // 4)

    @property
    def chunk_bytes(self) -> int:
        return min(self.working // 16, _LARGEST_CHUNK)

    def chunk_rows(self, row_bytes: float) -> int:
        return max(int(self.chunk_bytes / row_bytes), 100)

    @property
    def most_threads(self) -> int:
        """Reading a chunk takes several times its size."""
        return self.working // (8 * self.chunk_bytes)

    @property
    def table_bytes(self) -> int:
        """For the count table of one pass. Each thread has one, and the search makes copies."""
        return max(min(self.working // 24, _LARGEST_CHUNK), 1 << 20)

    def rows_held(self, n_columns: int, threads: int = 1) -> int:
        """The most rows that the in-memory engine may be given on each thread."""
        return self.working // threads // (24 * n_columns + 160)
