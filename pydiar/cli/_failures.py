"""The end of a command that goes on past the inputs that fail."""

from collections.abc import Mapping

import click


def exit_on(failures: Mapping[str, str]) -> None:
    for failure in failures.values():
        click.echo(f"Error: {failure}", err=True)
    if failures:
        raise SystemExit(1)
