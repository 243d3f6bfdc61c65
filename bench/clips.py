"""How clean the clips of `pydiar clips` are, and how much of the speech they keep.

All figures are shares of time. A clip has one voice if the reference has any other in it for no
more than 0.1 s. It is in the right folder if its voice is the one that most of the folder holds.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from markdown_tables import percent, print_table

import pydiar
from pydiar.core.timeline import FRAME_RATE, frames_of, to_frame, to_mask
from pydiar.io.folders import find_recordings
from pydiar.io.rttm import read_rttm

OTHER_VOICE_SECONDS = 0.1
COLUMNS = "clips", "median, s", "one voice", "in clips of one voice", "right folder", "speech kept"


def figures(clips, reference) -> list[str]:
    masks = {}
    for name, turns in reference.items():
        frames = to_frame(max(turn.end for turn in turns)) + 60 * FRAME_RATE
        speakers = sorted({turn.speaker for turn in turns})
        own = [to_mask((t for t in turns if t.speaker == one), frames) for one in speakers]
        masks[name] = speakers, np.array(own)
    total = clean = in_clean = kept = 0
    folders = defaultdict(Counter)
    for clip in clips:
        speakers, talking = masks[clip.recording]
        talking = talking[:, frames_of(clip)]
        length, main = talking.shape[1], talking.sum(axis=1).argmax()
        others = np.delete(talking, main, axis=0).any(axis=0).sum()
        total, clean, kept = (
            total + length,
            clean + length - others,
            kept + talking.any(axis=0).sum(),
        )
        in_clean += length * (others <= OTHER_VOICE_SECONDS * FRAME_RATE)
        folders[clip.person][speakers[main]] += length
    right = sum(max(voices.values()) for voices in folders.values())
    speech = sum(talking.any(axis=0).sum() for _, talking in masks.values())
    median = np.median([clip.end - clip.start for clip in clips])
    shares = clean / total, in_clean / total, right / total, kept / speech
    return [str(len(clips)), f"{median:.1f}", *map(percent, shares)]


def measured(folder: Path, count: int | None, preset: str | None, jobs: int | None) -> list[str]:
    files = dict(list(find_recordings(folder / "audio").items())[:count])
    reference = {n: turns for n, turns in read_rttm(folder / "ref.rttm").items() if n in files}
    with tempfile.TemporaryDirectory() as scratch:
        pydiar.link(files.values(), store=Path(scratch, "index"), preset=preset, jobs=jobs)
        clips, _ = pydiar.clips(Path(scratch, "index"), Path(scratch, "clips"), jobs=jobs)
    return [folder.name, *figures(clips, reference)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="folders with audio/ and ref.rttm")
    parser.add_argument("--recordings", type=int, help="how many of each set; by default all")
    parser.add_argument("--preset")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    lines = (measured(one, given.recordings, given.preset, given.jobs) for one in given.sets)
    print_table("Clips, with shares in %", ["set", *COLUMNS], lines)
