"""Prints the CPU time that `pydiar review` takes for the requests that its pages make.

It makes two stores in FOLDER, and reuses them: one of 100,000 made-up clusters, and one of a
three-hour MP3 at a variable bit rate with no seek table. The second needs the ffmpeg command.
"""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil
from markdown_tables import print_table
from sizes import scaled

import pydiar

EXAMPLE = Path(__file__).parents[1] / "examples/monday.mp3"
ROUNDS = 20


class App:
    def __init__(self, link: str, process: psutil.Process) -> None:
        self._link, self._process = urlsplit(link), process
        self._connection = HTTPConnection(self._link.netloc)

    def cpu_s(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def cost(self, work: Callable[[], object]) -> float:
        start = self.cpu_s()
        work()
        return self.cpu_s() - start

    def ask(self, path: str, body: Any = None, headers: Any = None, **query: object) -> Any:
        target = f"{path}?{urlencode(query)}&{self._link.query}"
        self._connection.request(
            *(("POST", target, json.dumps(body)) if body else ("GET", target)),
            headers=headers or {},
        )
        content = (response := self._connection.getresponse()).read()
        assert response.status < 300, content
        return json.loads(content) if path.startswith("/api") else content


@contextmanager
def serving(store: Path) -> Iterator[App]:
    command = sys.executable, "-m", "pydiar", "review", "--store", store, "--no-browser"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield App(process.stdout.readline().strip(), psutil.Process(process.pid))
        finally:
            process.terminate()


def make_large(store: Path) -> None:
    """Two clusters to a person. Their noise varies, so that some links are unsure or missed."""
    rng, like = np.random.default_rng(0), pydiar.diarize(EXAMPLE).speaker_table
    people = rng.normal(size=(10 * scaled(5000), like.embeddings.shape[1]))
    speakers, recordings = tuple("abcdefghij"), []
    for index, cast in enumerate(np.tile(people, (2, 1)).reshape(-1, 10, people.shape[1])):
        noise = rng.uniform(0.3, 1.1, (10, 1)) * rng.normal(size=cast.shape)
        ends = np.cumsum(seconds := rng.uniform(20, 200, 10).round())
        turns = tuple(map(pydiar.Turn, (ends - seconds).tolist(), ends.tolist(), speakers))
        embeddings = (cast + noise).astype(np.float32)
        table = replace(like, speakers=speakers, embeddings=embeddings, seconds=seconds, jfa=None)
        recordings.append(pydiar.Diarization(f"r{index}", turns, ends[-1], speaker_table=table))
    pydiar.link(recordings, store=store, only_new=True, jobs=1)


def make_long(store: Path) -> None:
    coding = "-t 600 -ar 44100 -ac 2 -q:a 2 -write_xing 0 -id3v2_version 0 -f mp3 -"
    part = subprocess.check_output(
        ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", EXAMPLE, *coding.split()]
    )
    (mp3 := store.with_suffix(".mp3")).write_bytes(scaled(18) * part)
    pydiar.link(mp3, store=store, jobs=1)


def reviewing(store: Path) -> Iterator[tuple[str, list[float]]]:
    with serving(store) as app:
        yield "Start-up, to the link", [app.cpu_s()]
        yield (
            "First screen",
            [app.cost(lambda: [*map(app.ask, ("/", "/api/state", "/api/questions"))])],
        )
        more = [app.cost(lambda: app.ask("/api/questions", more=1)) for _ in range(ROUNDS)]
        yield "A step of comparing in the background", more
        queue = app.ask("/api/questions")

        def answer(same: bool) -> None:
            app.ask("/api/answer", queue["items"][0] | {"same": same})
            app.ask("/api/state")
            queue.update(app.ask("/api/questions"))

        for name, same in ("Same", True), ("Different", False):
            costs = [app.cost(lambda same=same: answer(same)) for _ in range(ROUNDS)]
            yield f"{name}, to the next question", costs
        yield (
            "Undo",
            [app.cost(lambda: app.ask("/api/undo", {"number": 0})) for _ in range(2 * ROUNDS)],
        )
        yield "The list of people", [app.cost(lambda: app.ask("/api/people"))]
        yield "A person", [app.cost(lambda: app.ask("/api/person", person="P1"))]


def playing(store: Path) -> Iterator[tuple[str, list[float]]]:
    (one,) = pydiar.Store(store).values()
    with serving(store) as app:
        number = app.ask("/api/recording", recording=one.recording)["number"]

        def play(start: float) -> float:
            """The first four seconds, after which a browser starts."""
            first = {"Range": "bytes=0-131071"}
            return app.cost(lambda: app.ask("/audio", None, first, recording=number, start=start))

        yield "Playing near the end, the first time", [play(one.duration - 10)]
        starts = [random.Random(seed).uniform(0, one.duration - 10) for seed in range(ROUNDS)]
        yield "Playing from any point after that", [*map(play, starts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    (folder := parser.parse_args().folder).mkdir(exist_ok=True)
    for name, make, measure in ("large", make_large, reviewing), ("long", make_long, playing):
        if not (store := folder / name).exists():
            make(store)
        lines = ((what, f"{median(all):.2f}", f"{max(all):.2f}") for what, all in measure(store))
        print_table(repr(pydiar.Store(store)), ("what", "median, s", "most, s"), lines)


if __name__ == "__main__":
    main()
