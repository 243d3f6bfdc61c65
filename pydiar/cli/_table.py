"""Columns of text."""

from collections.abc import Sequence


def print_table(rows: Sequence[Sequence[str]], words: int) -> None:
    """The first `words` columns keep to the left, and the figures after them to the right."""
    from pydiar.io.output import print_text

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = [f"{{:{'<' if at < words else '>'}{width}}}" for at, width in enumerate(widths)]
    print_text("  ".join(cells).format(*row).rstrip() + "\n" for row in rows)
