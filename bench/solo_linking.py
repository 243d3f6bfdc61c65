"""Linking on a set of solo recordings, each of which stands for its speaker with most talk."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from tempfile import TemporaryDirectory

import numpy as np
from corpora.real_voices import source_of
from labelled_set import LabelledSet, main_speaker
from markdown_tables import percent, print_table

import pydiar
from pydiar._utils.arrays import Floats, unit
from pydiar.core.speakers import SpeakerTable
from pydiar.evaluation.pairs import count_pairs, equal_error_rate, split_scores
from pydiar.evaluation.simulation import draw_embeddings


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
    print_table(
        "Cosines, and those that `pydiar bench link` draws: mean ± deviation (1%, 99%)",
        ("pairs", "measured", "drawn"),
        cosine_lines(voices, people, seed),
    )


def main_speakers(voices: LabelledSet, names: Iterable[str]) -> dict[str, SpeakerTable]:
    return {
        name: table.take([table.speakers.index(speaker)])
        for name in names
        if (table := voices.diarized[name].speaker_table)
        and (speaker := main_speaker(voices.diarized[name]))
    }


def cosine_lines(
    voices: LabelledSet, people: Mapping[str, str], seed: int
) -> Iterator[Sequence[str]]:
    """The simulation gets the same people, seconds and sources, each source being a channel."""
    embedded = main_speakers(voices, people)
    table, names = SpeakerTable.concat([*embedded.values()]), [people[name] for name in embedded]
    who, where = (np.unique(x, return_inverse=True)[1] for x in (names, [*map(source_of, names)]))
    evidence, width = table.calibration.evidence(table.seconds), table.embeddings.shape[1]
    drawn = draw_embeddings(who, where, evidence, width, np.random.default_rng(seed))
    one, other = np.triu_indices(len(who), 1)
    same, near = who[one] == who[other], where[one] == where[other]
    cosines = [
        (unit(vectors) @ unit(vectors).T)[one, other] for vectors in (table.embeddings, drawn)
    ]
    kinds = {"one person": same, "strangers, one source": near & ~same, "two sources": ~near}
    for kind, chosen in kinds.items():
        if chosen.any():
            yield kind, *(spread(some[chosen]) for some in cosines)


def spread(cosines: Floats) -> str:
    low, high = np.quantile(cosines, [0.01, 0.99])
    return f"{cosines.mean():.3f} ± {cosines.std():.3f} ({low:.2f}, {high:.2f})"


def embeddings_and_counts(voices: LabelledSet, people: Mapping[str, str]) -> tuple[object, ...]:
    embedded = main_speakers(voices, people)
    vectors = unit(np.array([one.embeddings[0] for one in embedded.values()]))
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
