import json
from typing import Any

import click

from pydiar.cli import _options


@click.command("search")
@click.argument("words", nargs=-1)
@_options.store
@click.option("--person", metavar="PERSON", help="Only what they say: an id or a name.")
@click.option("--phrase", is_flag=True, help="The words must follow each other.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="The most hits to show.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON: a list of hits.")
def command(words: tuple[str, ...], store: str, as_json: bool, **options: Any) -> None:
    """Find the passages that hold all the WORDS, that a person says, or both."""
    from pydiar.io.output import print_text
    from pydiar.results.display import clock, counted
    from pydiar.store import Store
    from pydiar.store.database import reading
    from pydiar.store.words import untranscribed
    from pydiar.transcripts.text import one_line, printable

    hits = (opened := Store(store)).search(" ".join(words), **options)
    if as_json:
        print_text([json.dumps([hit._asdict() for hit in hits], ensure_ascii=False), "\n"])
    else:
        lines = (
            f"{recording} [{clock(start)}] {f'{person}: ' if person else ''}{text}"
            for recording, start, _, person, text in hits
        )
        print_text(printable(one_line(line)) + "\n" for line in lines)
    with reading(opened.folder) as db:
        if count := untranscribed(db):
            lacking = counted(count, "recording has", "recordings have")
            click.echo(f"Note: {lacking} no words yet; see `pydiar transcribe`", err=True)
    if not (hits or as_json):
        click.echo("Nothing was found.", err=True)
