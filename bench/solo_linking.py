"""Linking on a set of solo recordings, each of which stands for its speaker with most talk."""

import random
from collections.abc import Iterator, Mapping, Sequence
from tempfile import TemporaryDirectory

import numpy as np
from corpora.real_voices import source_of
from labelled_set import LabelledSet, main_speaker
from markdown_tables import percent, print_table

import pydiar
from pydiar._utils.arrays import unit
from pydiar.evaluation.pairs import count_pairs, equal_error_rate, split_scores


def report(voices: LabelledSet, seed: int) -> None:
    people = {name: main_speaker(turns) or "" for name, turns in sorted(voices.reference.items())}
    sources: dict[str, dict[str, str]] = {}
    for name, person in people.items():
        sources.setdefault(source_of(person), {})[name] = person
    groups = {"all": people} | (dict(sorted(sources.items())) if len(sources) > 1 else {})
    print_table(
        "Solo recordings",
        ("source", "recordings", "people", "equal error, %", "second speaker", "once linked"),
        ((source, *embeddings_and_counts(voices, own)) for source, own in groups.items()),
    )
    print_table(
        "Same-person pairs: recall at precision (false pairs, ids)",
        ("source", "linked", "at once", "store, by name", "store, shuffled"),
        pair_lines(voices, groups, seed),
    )


def embeddings_and_counts(voices: LabelledSet, people: Mapping[str, str]) -> tuple[object, ...]:
    embedded = {
        name: table.embeddings[table.speakers.index(speaker)]
        for name in people
        if (table := voices.diarized[name].speaker_table)
        and (speaker := main_speaker(voices.diarized[name]))
    }
    vectors = unit(np.array(list(embedded.values())))
    scores = split_scores(vectors @ vectors.T, [people[name] for name in embedded])
    error = percent(equal_error_rate(*scores)) if all(map(len, scores)) else "-"
    split = (
        sum(len(result[name].speakers) > 1 for name in people)
        for result in (voices.diarized, voices.linked)
    )
    return len(people), len(set(people.values())), error, *split


def pair_lines(
    voices: LabelledSet, groups: Mapping[str, Mapping[str, str]], seed: int
) -> Iterator[Sequence[str]]:
    """A linker may adapt to its collection, so each source is also linked without the others."""
    together = [voices.linked, *stored(voices, list(groups["all"]), seed)]
    for source, people in groups.items():
        yield source, "together", *(pairs(people, result) for result in together)
        if source != "all":
            batch = pydiar.link([voices.diarized[name] for name in people], **voices.options)
            alone = [batch, *stored(voices, list(people), seed)]
            yield source, "alone", *(pairs(people, result) for result in alone)


def stored(voices: LabelledSet, names: list[str], seed: int) -> Iterator[pydiar.Archive]:
    """After adding the recordings to a new store one at a time: in order, and then shuffled."""
    for order in names, random.Random(seed).sample(names, len(names)):
        with TemporaryDirectory() as store:
            for name in order:
                pydiar.link(voices.diarized[name], store=store, only_new=True, **voices.options)
            yield pydiar.Store(store).archive()


def pairs(people: Mapping[str, str], linked: pydiar.Archive) -> str:
    # A recording in which no speech was found is linked to no other.
    ids = [main_speaker(linked[name]) or (name,) for name in people]
    counts = count_pairs(people.values(), ids)
    wrong = counts.linked - counts.correct
    return f"{counts.recall:.3f} at {counts.precision:.3f} ({wrong}, {len(set(ids))})"
