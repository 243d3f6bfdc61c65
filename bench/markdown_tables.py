"""Prints the benchmarks' tables as the manual has them."""

from collections.abc import Iterable, Sequence


def print_table(title: str, columns: Sequence[str], lines: Iterable[Iterable[object]]) -> None:
    """Each line appears as soon as it has been measured."""
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    for cells in lines:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
