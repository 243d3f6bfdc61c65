"""Measures `pydiar.Stream`: error against latency, naming, cost and a long run.

    python bench/live.py --sets corpora/shows corpora/meet8 real/gap,real/calls --plot docs/live.svg
    python bench/live.py --voices real/voices --cost corpora/meet8 --hours 10
    python bench/live.py --sets corpora/shows corpora/meet8 --tune

A set is a folder with audio/ and ref.rttm. Folders joined by commas are scored as one.
"""

import argparse
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from labelled_set import LabelledSet, main_speaker
from markdown_tables import percent, print_table

import pydiar
from pydiar._utils.arrays import Floats
from pydiar.core.config import Config
from pydiar.core.timeline import SAMPLE_RATE, joined
from pydiar.fitting.search import search
from pydiar.io.audio import open_audio
from pydiar.io.folders import find_recordings
from pydiar.models.model import load_model
from pydiar.pipelines.presets import settle

PIECE = SAMPLE_RATE // 10
WITHIN_SECONDS = 10
TUNED = "least_gain", "new_speaker_logit", "kept_speaker_logit", "small_cluster_penalty"


@dataclass(frozen=True)
class Conversations:
    folders: Sequence[Path]
    first: int | None
    """The recordings to take of each folder."""

    @property
    def name(self) -> str:
        return " + ".join(folder.absolute().name for folder in self.folders)

    @cached_property
    def audio(self) -> dict[str, Floats]:
        files = (sorted(find_recordings(folder / "audio").items()) for folder in self.folders)
        return {name: open_audio(path).mono() for own in files for name, path in own[: self.first]}

    def error(self, latency: float | None, options: Mapping[str, Any]) -> float:
        """wrDER, which is the offline one without a latency."""
        found = {
            name: streamed(pydiar.Stream(latency=latency, **options), samples)
            if latency
            else pydiar.diarize(samples, rate=SAMPLE_RATE, jobs=1, **options).turns
            for name, samples in self.audio.items()
        }
        sets = [LabelledSet(folder, options) for folder in self.folders]
        reference = {
            name: one.reference[name] for one in sets for name in one.reference.keys() & found
        }
        uem = {name: one.uem[name] for one in sets if one.uem for name in one.uem.keys() & found}
        return pydiar.score(reference, found, uem=uem or None).wr_der


def streamed(stream: pydiar.Stream, samples: Floats) -> list[pydiar.Turn]:
    return joined(stream.feed(samples) + stream.close())


def errors(
    sets: Sequence[Conversations], latencies: Sequence[float], options: Mapping[str, Any]
) -> dict[str, list[float]]:
    """Of each set: at each latency, and then offline."""
    found: dict[str, list[float]] = {}

    def lines() -> Iterator[Sequence[object]]:
        for one in sets:
            found[one.name] = [one.error(latency, options) for latency in (*latencies, None)]
            minutes = sum(map(len, one.audio.values())) / SAMPLE_RATE / 60
            yield one.name, round(minutes), *map(percent, found[one.name])

    columns = "set", "minutes", *(f"{latency:g} s" for latency in latencies), "offline"
    print_table("wrDER in %, by latency", columns, lines())
    return found


def plot(found: Mapping[str, Sequence[float]], latencies: Sequence[float], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, (*live, offline) in found.items():
        (line,) = axes.semilogx(latencies, np.multiply(live, 100), marker="o", label=name)
        axes.axhline(100 * offline, color=line.get_color(), linestyle="--", linewidth=1)
    axes.set_xticks(latencies, [f"{latency:g}" for latency in latencies])
    axes.set(xlabel="latency, s (dashed: offline)", ylabel="wrDER, %", ylim=(0, None))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3, fontsize="small")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def naming(voices: LabelledSet, first: int | None) -> None:
    """Each person's first recording is enrolled, and their others are streamed one by one.

    Every fifth person is left out of the store, to count the names that strangers are given.
    """
    people = {name: main_speaker(turns) or "" for name, turns in sorted(voices.reference.items())}
    firsts = {person: name for name, person in reversed(people.items())}
    known = {person for number, person in enumerate(sorted(firsts), 1) if number % 5}
    files, options = find_recordings(voices.folder / "audio"), voices.options
    outcomes = []
    with TemporaryDirectory() as folder:
        store = pydiar.Store(Path(folder, "store"), **options)
        with warnings.catch_warnings(action="ignore", category=pydiar.PydiarWarning):
            for person in sorted(known):  # It warns of people who sound alike.
                store.people.enroll(person, files[firsts[person]])
        for name in [name for name in people if name not in firsts.values()][:first]:
            live = label_after(pydiar.Stream(store=store), open_audio(files[name]).mono())
            outcomes.append((people[name], linked_offline(files[name], store), live))
    found = [live == person for person, offline, live in outcomes if offline == person]
    wrong = [sum(one[column] in known - {one[0]} for one in outcomes) for column in (1, 2)]
    strangers = sum(person not in known for person, _, _ in outcomes)
    print_table(
        f"Names after {WITHIN_SECONDS} s of talk",
        ("streams", "of strangers", "found offline", "of those live, %", "wrong offline", "live"),
        [(len(outcomes), strangers, len(found), percent(float(np.mean(found))), *wrong)],
    )


def linked_offline(file: Path, store: pydiar.Store) -> str | None:
    """Who its main speaker is once it is added. It is then removed again."""
    linked = pydiar.link(file, store=store, only_new=True, jobs=1)
    store.remove(*linked)
    return main_speaker(turn for one in linked.values() for turn in one)


def label_after(stream: pydiar.Stream, samples: Floats) -> str | None:
    """That of the stretch in which the talk reaches WITHIN_SECONDS, or else of the last."""
    talk, label = 0.0, None
    for piece in *pieces_of(samples), None:
        for turn in stream.close() if piece is None else stream.feed(piece):
            talk, label = talk + turn.duration, turn.speaker
            if talk >= WITHIN_SECONDS:
                return label
    return label


def pieces_of(samples: Floats) -> Floats:
    return samples[: len(samples) // PIECE * PIECE].reshape(-1, PIECE)


def cost(one: Conversations, latencies: Sequence[float], options: Mapping[str, Any]) -> None:
    """The streams take turns, a piece each, so that none has the cache to itself."""

    def streams_a_core(latency: float) -> int:
        started = time.process_time()
        streams = [pydiar.Stream(latency=latency, **options) for _ in one.audio]
        pieces = 0
        for each in zip(*map(pieces_of, one.audio.values()), strict=False):
            for stream, piece in zip(streams, each, strict=True):
                stream.feed(piece)
            pieces += len(each)
        return round(pieces * PIECE / SAMPLE_RATE / (time.process_time() - started))

    pydiar.Stream(**options)  # loads the model
    lines = ((f"{latency:g} s", streams_a_core(latency)) for latency in latencies)
    print_table("Cost in pieces of 0.1 s", ("latency", "streams on one core"), lines)


def long_run(one: Conversations, hours: int, options: Mapping[str, Any]) -> None:
    """The set's recordings end to end, again and again."""
    stream = pydiar.Stream(**options)
    pieces = cycle([piece for samples in one.audio.values() for piece in pieces_of(samples)])

    def lines() -> Iterator[Sequence[object]]:
        for hour in range(1, hours + 1):
            times, speakers = np.empty(3600 * SAMPLE_RATE // PIECE), set()
            for number, piece in enumerate(islice(pieces, len(times))):
                started = time.process_time()
                speakers.update(turn.speaker for turn in stream.feed(piece))
                times[number] = 1000 * (time.process_time() - started)
            megabytes = psutil.Process().memory_info().rss / 1e6
            yield hour, f"{times.mean():.2f}", round(times.max()), round(megabytes), len(speakers)

    columns = "hour", "mean CPU ms a piece", "most", "MB of the process", "speakers"
    print_table("One long stream", columns, lines())


def tune(sets: Sequence[Conversations], options: Mapping[str, Any]) -> None:
    """Prints the numbers for pydiar/core/live_config.py, at 2 s of latency."""
    model, preset = load_model(options.get("model")), settle(**options).preset

    def error(config: Config) -> float:
        with TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            replace(model, configs={**model.configs, preset: config}).save(path)
            mean = float(np.mean([one.error(2, {**options, "model": path}) for one in sets]))
        print(percent(mean), [getattr(config.live, name) for name in TUNED], flush=True)
        return mean

    names = [f"live.{name}" for name in TUNED]
    print(search(model.configs[preset], names, error, lambda *_: None).live)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sets", nargs="+", default=[], metavar="SET")
    parser.add_argument("--latencies", nargs="+", type=float, default=[0.5, 1, 2, 4, 8])
    parser.add_argument("--first", type=int, metavar="N", help="take so many of each folder")
    parser.add_argument("--plot", type=Path, help="draw the sets' errors in this file")
    parser.add_argument("--tune", action="store_true", help="search the config on the sets")
    parser.add_argument("--voices", type=Path, metavar="SET", help="of solo recordings")
    parser.add_argument("--cost", type=Path, metavar="SET")
    parser.add_argument("--hours", type=int, default=0, help="of one stream, from the --cost set")
    for name in "--preset", "--model", "--embedder":
        parser.add_argument(name)
    given = parser.parse_args()
    options = {name: getattr(given, name) for name in ("preset", "model", "embedder")}
    sets = [Conversations([*map(Path, one.split(","))], given.first) for one in given.sets]
    if given.tune:
        tune(sets, options)
    elif sets:
        found = errors(sets, given.latencies, options)
        if given.plot:
            plot(found, given.latencies, given.plot)
    if given.voices:
        naming(LabelledSet(given.voices, options), given.first)
    if given.cost:
        cost(one := Conversations([given.cost], given.first), given.latencies, options)
        if given.hours:
            long_run(one, given.hours, options)


if __name__ == "__main__":
    main()
