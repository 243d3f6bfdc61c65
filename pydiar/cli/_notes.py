"""The library's notes, which it gives through `logging`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


@contextmanager
def shown_notes(prefix: str = "Note: ") -> Iterator[None]:
    logger, printer = logging.getLogger("pydiar"), _Printer()
    printer.setFormatter(logging.Formatter(f"{prefix}%(message)s"))
    level = logger.level
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)
