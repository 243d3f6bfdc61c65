"""What a pyannote pipeline returns. Importing this needs pyannote.core."""

from typing import Any, Self

import numpy as np
from pyannote.core import Annotation, Segment

from pydiar._utils.arrays import Floats
from pydiar.results.types import Diarization


class DiarizeOutput(Annotation):  # type: ignore[misc]
    """An `Annotation`, as from pyannote.audio 3, with the fields of version 4's result."""

    exclusive_speaker_diarization: Annotation
    speaker_embeddings: Floats
    """A row for each of `labels()`."""

    @classmethod
    def of(cls, one: Diarization, uri: str) -> Self:
        width = max(len(str(len(one.speakers) - 1)), 2)
        labels = {name: f"SPEAKER_{number:0{width}}" for number, name in enumerate(one.speakers)}
        late = one.sound.start if one.sound else 0
        output, exclusive = cls(uri=uri), Annotation(uri=uri)
        for annotation, turns in (output, one), (exclusive, one.exclusive):
            for track, (start, end, speaker) in enumerate(turns):
                annotation[Segment(max(start - late, 0), end - late), track] = labels[speaker]
        table = one.speaker_table
        assert table is not None
        rows = np.array([table.speakers.index(name) for name in labels], int)
        output.exclusive_speaker_diarization = exclusive
        output.speaker_embeddings = table.embeddings[rows]
        return output

    @property
    def speaker_diarization(self) -> Self:
        return self

    def serialize(self) -> dict[str, list[dict[str, Any]]]:
        both = {"diarization": self, "exclusive_diarization": self.exclusive_speaker_diarization}
        return {
            key: [
                {"start": round(turn.start, 3), "end": round(turn.end, 3), "speaker": speaker}
                for turn, _, speaker in annotation.itertracks(yield_label=True)
            ]
            for key, annotation in both.items()
        }
