"""Times every command, and the function behind it, on one core at three sizes.

python bench/interfaces.py CORPORA [CASE...]

A command is cold: a new process. A function is warm: this process has run it before.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from markdown_tables import print_table
from process import pydiar_cost
from sizes import scaled
from threadpoolctl import threadpool_limits

import pydiar
from pydiar.core.timeline import Turn
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm
from pydiar.io.sound import write_sound
from pydiar.multichannel.mixing import ChannelMixer

SIZES = {"5 min": 1, "1 h": 12, "10 h": 120}


def people():
    return pydiar.Store("store").people


def linked_embeddings():
    rng, turns = np.random.default_rng(0), read_rttm("ref.rttm")
    embeddings = {turn.speaker: rng.standard_normal(192) for own in turns.values() for turn in own}
    pydiar.link([pydiar.with_embeddings(*item, embeddings, model="any") for item in turns.items()])


def plot_errors():
    pydiar.plots.errors("ref.rttm", pydiar.diarize_all("audio", jobs=1)).savefig("out.png")


CASES: dict[str, tuple[str | None, Callable[[], object]]] = {
    "diarize": ("diarize whole.flac -j 1", lambda: pydiar.diarize("whole.flac", jobs=1)),
    "diarize, a folder": ("diarize audio -j 1", lambda: pydiar.diarize_all("audio", jobs=1)),
    "link": ("link audio -j 1", lambda: pydiar.link("audio", jobs=1)),
    "link --preset paper": (
        "link audio -j 1 --preset paper",
        lambda: pydiar.link("audio", jobs=1, preset="paper"),
    ),
    "link --turns": (
        "link audio -j 1 --turns ref.rttm",
        lambda: pydiar.link("audio", jobs=1, turns="ref.rttm"),
    ),
    "link, given embeddings": (None, linked_embeddings),
    "link --store, one more": (
        "link clip.flac -j 1 --store store",
        lambda: pydiar.link("clip.flac", jobs=1, store="store"),
    ),
    "link --relink": (
        "link -j 1 --store store --relink",
        lambda: pydiar.link(jobs=1, store="store", relink=True),
    ),
    "link --store -o all.csv": (
        "link --store store -o all.csv",
        lambda: pydiar.Store("store").archive().write("all.csv"),
    ),
    "score": ("score ref.rttm all.rttm", lambda: pydiar.score("ref.rttm", "all.rttm")),
    "attribute": (
        "attribute whole.json whole.rttm -o out.srt",
        lambda: pydiar.attribute("whole.json", "whole.rttm").write("out.srt"),
    ),
    "report": ("report --store store -j 1", lambda: pydiar.report("store", "out.html", jobs=1)),
    "plot errors": ("plot errors audio --reference ref.rttm -o out.png -j 1", plot_errors),
    "train": (
        "train audio --reference ref.rttm -o out.npz -j 1",
        lambda: pydiar.train("audio", "ref.rttm", "out.npz", jobs=1),
    ),
    "tune": (
        "tune audio --reference ref.rttm -o out.toml --streams mfcc,modulation -j 1",
        lambda: pydiar.tune("audio", "ref.rttm", streams=["mfcc", "modulation"], jobs=1),
    ),
    "beamform, 2 channels": (
        "beamform pair.wav -o out.wav",
        lambda: write_sound("out.wav", ChannelMixer.of().mono_blocks(open_audio("pair.wav"))),
    ),
    "people list": ("people list --store store", lambda: people().list()),
    "people show": ("people show --store store P1", lambda: people().show("P1")),
    "people name": ("people name --store store P1 Ada", lambda: people().name("P1", "Ada")),
    "people enroll": (
        "people enroll --store store Ada clip.flac",
        lambda: people().enroll("Ada", "clip.flac"),
    ),
    "people find": ("people find --store store clip.flac", lambda: people().find("clip.flac")),
    "people merge": ("people merge --store store P1 P2", lambda: people().merge("P1", "P2")),
    "people assign --time": (
        "people assign --store store m0 new --time 0-100",
        lambda: people().assign("m0", "new", time=(0, 100)),
    ),
    "people forget": ("people forget --store store P1", lambda: people().forget("P1")),
    "store list": ("store list --store store", lambda: pydiar.Store("store").archive()),
    "store remove": ("store remove --store store m0", lambda: pydiar.Store("store").remove("m0")),
    "store recompute": (
        "store recompute --store store -j 1",
        lambda: pydiar.Store("store").recompute(jobs=1),
    ),
}


def prepare(corpora: Path, meetings: int) -> None:
    """In the working folder: the meetings apart and joined, with their labels and a store."""
    truth, turns, whole_turns = read_rttm(corpora / "meet56ch/ref.rttm"), {}, []
    sources = cycle(sorted((corpora / "meet56ch/audio").iterdir()))
    Path("audio").mkdir()
    with (
        soundfile.SoundFile("whole.flac", "w", 16000, 1) as whole,
        soundfile.SoundFile("pair.wav", "w", 16000, 2) as pair,
    ):
        for number, path in enumerate(islice(sources, meetings)):
            samples = np.roll(soundfile.read(path, dtype="int16")[0], number)  # so none is a copy
            soundfile.write(f"audio/m{number}.flac", samples, 16000)
            turns[f"m{number}"], start = truth[path.stem], whole.frames / 16000
            whole.write(samples)
            pair.write(np.column_stack([samples, np.roll(samples, 5)]))
            whole_turns += [Turn(start + a, start + b, name) for a, b, name in truth[path.stem]]
    start = round(16000 * max(truth[path.stem], key=lambda turn: turn.duration).start)
    soundfile.write("clip.flac", samples[start : start + 160_000], 16000)
    pydiar.Archive({n: pydiar.Diarization(n, t) for n, t in turns.items()}).write("ref.rttm")
    pydiar.Diarization("whole", tuple(whole_turns)).write("whole.rttm")
    words = [{"start": t / 3, "end": t / 3 + 0.3, "word": " so"} for t in range(900 * meetings)]
    segments = [
        {"start": part[0]["start"], "end": part[-1]["end"], "text": " so" * 15, "words": part}
        for part in (words[first : first + 15] for first in range(0, len(words), 15))
    ]
    Path("whole.json").write_text(json.dumps({"segments": segments}))
    pydiar.link("audio", store="pristine").write("all.rttm")


def seconds(command: str | None, function: Callable[[], object]) -> str:
    shutil.copytree("pristine", "store", dirs_exist_ok=True)
    cold = f"{pydiar_cost(*command.split()).wall_s:.2f}" if command else "-"
    shutil.copytree("pristine", "store", dirs_exist_ok=True)
    with threadpool_limits(1):
        start = time.perf_counter()
        function()
        return f"{cold} / {time.perf_counter() - start:.3f}"


if __name__ == "__main__":
    corpora, names = Path(sys.argv[1]).absolute(), sys.argv[2:] or CASES
    times: dict[str, list[str]] = {name: [] for name in names}
    for meetings in SIZES.values():
        with TemporaryDirectory() as folder, chdir(folder):
            prepare(corpora, scaled(meetings))
            for name, own in times.items():
                if not own:
                    seconds(None, CASES[name][1])
                own.append(seconds(*CASES[name]))
    print_table("Seconds, cold / warm", ("", *SIZES), ((name, *times[name]) for name in names))
