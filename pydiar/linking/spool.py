"""Statistics that would not fit in memory."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from pydiar.models.gmm import Gmm
from pydiar.models.stats import Statistics

_BATCH = 128


class Spool:
    """Rows of statistics, kept in a file."""

    def __init__(self, file: IO[bytes], ubm: Gmm) -> None:
        self._file, self.shape, self.rows = file, ubm.means.shape, 0
        self._record = np.dtype([("counts", "f4", self.shape[:1]), ("sums", "f4", self.shape)])

    def write(self, first: int, statistics: Statistics) -> None:
        records = np.empty(len(statistics.counts), self._record)
        records["counts"], records["sums"] = statistics
        self._file.seek(first * self._record.itemsize)
        self._file.write(records.data)
        self.rows = max(self.rows, first + len(records))

    def read(self, first: int, most: int = 1) -> Statistics:
        self._file.seek(first * self._record.itemsize)
        records = np.frombuffer(self._file.read(most * self._record.itemsize), self._record)
        return Statistics(records["counts"], records["sums"])

    def total(self, rows: Sequence[int]) -> Statistics:
        counts, deviations = self.read(rows[0])
        for more in map(self.read, rows[1:]):
            counts, deviations = counts + more.counts, deviations + more.deviations
        return Statistics(counts, deviations)

    def batches(self) -> Iterator[Statistics]:
        return (self.read(first, _BATCH) for first in range(0, self.rows, _BATCH))
