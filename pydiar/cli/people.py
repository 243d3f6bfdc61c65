import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from pydiar.cli import _options
from pydiar.cli._confirm import confirm, yes
from pydiar.cli._notes import shown_notes
from pydiar.cli._options import embedding
from pydiar.cli._table import print_table

if TYPE_CHECKING:
    from pydiar.store.people import People

_CLOCK = r"\s*((?:\d{1,9}:){0,2}\d{1,9}(?:\.\d+)?)\s*"
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("people")
@click.pass_context
def command(context: click.Context) -> None:
    """List, name, find and correct the people in a store.

    A PERSON is an id, such as P3, or a name. `pydiar store undo` takes a correction back.
    """
    context.with_resource(shown_notes(prefix=""))


@command.command("list")
@_options.store
@_as_json
def list_(store: str, as_json: bool) -> None:
    """Everyone, with talk time, recordings and confidence."""
    from pydiar.results.display import clock

    people = _people(store).list()
    rows = [
        (
            one.id,
            "(forgotten)" if one.forgotten else one.name or "",
            clock(one.seconds),
            str(one.recordings),
            f"{one.confidence:.0%}",
        )
        for one in people
    ]
    heads = "id", "name", "talk time", "recordings", "confidence"
    _show(people, [heads, *rows], as_json)


@command.command()
@click.argument("person")
@_options.store
@_as_json
def show(person: str, store: str, as_json: bool) -> None:
    """Where a person speaks."""
    from pydiar.results.display import clock

    appearances, rows = _people(store).show(person), []
    for recording, cluster, seconds, confidence, turns in appearances:
        longest = max(turns, key=lambda turn: turn.duration)
        stretch = f"{clock(longest.start)}-{clock(longest.end)}"
        rows.append(
            (recording, cluster, clock(seconds), str(len(turns)), stretch, f"{confidence:.0%}")
        )
    heads = "recording", "cluster", "talk time", "turns", "longest turn", "confidence"
    _show(appearances, [heads, *rows], as_json)


@command.command()
@click.argument("person")
@click.argument("name")
@_options.store
def name(person: str, name: str, store: str) -> None:
    """Give a person a name, which results then show. "" takes it away."""
    _people(store).name(person, name)


@command.command()
@click.argument("name")
@click.argument("sample", metavar="AUDIO", type=_options.AUDIO)
@_options.store
@embedding
def enroll(name: str, sample: str, store: str, **options: Any) -> None:
    """Learn a voice from a sample of one person, and print their id."""
    click.echo(_people(store, **options).enroll(name, sample))


@command.command()
@click.argument("clip", metavar="AUDIO", type=_options.AUDIO)
@_options.store
@click.option("--threshold", type=float, help="The probability that a match needs.")
@_as_json
@embedding
def find(clip: str, store: str, threshold: float | None, as_json: bool, **options: Any) -> None:
    """Who speaks in a clip."""
    from pydiar.results.display import clock

    matches = _people(store, **options).find(clip, threshold=threshold)
    rows = [
        (
            one.id or "unknown",
            one.name or "",
            clock(one.seconds),
            f"{one.probability:.0%}" * bool(one.id),
        )
        for one in matches
    ]
    heads = "id", "name", "talk time", "probability"
    _show(matches, [heads, *rows], as_json)


@command.command()
@click.argument("person")
@click.argument("others", metavar="PERSON...", nargs=-1, required=True)
@_options.store
def merge(person: str, others: tuple[str, ...], store: str) -> None:
    """Make several people one, under the first one's id."""
    _people(store).merge(person, *others)


@command.command()
@click.argument("person")
@click.argument("other", metavar="PERSON")
@_options.store
def apart(person: str, other: str, store: str) -> None:
    """Record that two people differ, so that they are never linked."""
    _people(store).apart(person, other)


def _stretch(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(rf"{_CLOCK}[-\u2013]{_CLOCK}", text)):
        raise click.BadParameter(f"{text!r} is not a stretch such as 1:05-1:30 or 65-90.5")
    return tuple(
        sum(float(part) * 60**power for power, part in enumerate(reversed(time.split(":"))))
        for time in match.groups()
    )


@command.command()
@click.argument("recording")
@click.argument("person")
@click.option("--speaker", metavar="CLUSTER|PERSON", help="Whose speech there, such as S2 or P4.")
@click.option("--time", metavar="START-END", callback=_stretch, help="Such as 1:05-1:30.")
@_options.store
@embedding
def assign(
    recording: str,
    person: str,
    speaker: str | None,
    time: tuple[float, float] | None,
    store: str,
    **options: Any,
) -> None:
    """Give a cluster or a stretch of time to a person, or to a "new" one, and print their id."""
    click.echo(_people(store, **options).assign(recording, person, speaker=speaker, time=time))


@command.command()
@click.argument("person")
@_options.store
@yes
def forget(person: str, store: str, yes: bool) -> None:
    """Erase a person's embeddings and name for good. Their turns stay."""
    confirm(f"Erase the voice and the name of {person}?", yes)
    _people(store).forget(person)
    click.echo(f"Forgot {person}.", err=True)


def _people(store: str, **options: Any) -> "People":
    from pydiar.store import Store

    return Store(store, **options).people


def _show(records: Sequence[Any], table: Sequence[Sequence[str]], as_json: bool) -> None:
    from pydiar.io.output import print_text

    if as_json:
        print_text([json.dumps([one._asdict() for one in records], ensure_ascii=False), "\n"])
    else:
        print_table(table, words=2)
