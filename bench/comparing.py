"""How often `pydiar.compare` calls two short clips one person, on a set of solo recordings."""

from itertools import islice

import numpy as np
import soundfile
from labelled_set import LabelledSet, main_speaker
from markdown_tables import percent, print_table

from pydiar.core.speakers import SpeakerTable
from pydiar.errors import InputError
from pydiar.linking.verification import same_person
from pydiar.pipelines.clips import one_speaker
from pydiar.pipelines.presets import settle

SECONDS = 8


def report(voices: LabelledSet) -> None:
    """Each clip is embedded once, and every pair is then scored as `compare` does."""
    settings = settle(**{name: one for name, one in voices.options.items() if name != "jobs"})
    tables, people, recordings = [], [], []
    for name, turns in voices.reference.items():
        samples, rate = soundfile.read(voices.diarized[name].source, dtype="float32")
        size = SECONDS * rate
        for start in islice(range(0, len(samples) - size + 1, size), 2):
            try:
                tables.append(one_speaker(settings, samples[start : start + size], rate))
            except InputError:  # It holds no speech.
                continue
            people.append(main_speaker(turns))
            recordings.append(name)
    if not tables:
        return
    one, other = np.triu_indices(len(tables), 1)
    called = same_person(SpeakerTable.concat(tables), one, other) >= 0.5
    person, recording = (np.array(of)[one] == np.array(of)[other] for of in (people, recordings))
    kinds = {"one recording": recording, "two occasions": person & ~recording, "strangers": ~person}
    print_table(
        f"Clips of {SECONDS} s that `compare` calls one person",
        ("pairs", "count", "%"),
        (
            (kind, own.sum(), percent(called[own].mean()))
            for kind, own in kinds.items()
            if own.any()
        ),
    )
