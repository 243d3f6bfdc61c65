"""Asking before what cannot be undone."""

import sys

import click

yes = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")


def confirm(question: str, yes: bool) -> None:
    """Only someone at a terminal is asked, so scripts need no option."""
    if not yes and sys.stdin is not None and sys.stdin.isatty():
        click.confirm(f"{question} This cannot be undone.", abort=True, err=True)
