"""The default preset on any number of channels: voices, and where they come from."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pydiar._utils.arrays import Floats, Ints, Mask, run_means, stacked
from pydiar._utils.chunking import pieces
from pydiar._utils.threads import map_ahead
from pydiar.core.timeline import SAMPLE_RATE, Turn, to_mask
from pydiar.features.fbank import NEPERS_PER_DB
from pydiar.features.frontend import Heard, hear
from pydiar.features.spectrum import Filterbank, mel_filters
from pydiar.io.audio import Audio
from pydiar.models.convnet import STEP, Network
from pydiar.models.model import Model
from pydiar.multichannel.crosstalk import advantages, close_channels, decibels, own_sound
from pydiar.multichannel.fusion import with_position
from pydiar.multichannel.gcc_phat import Locator
from pydiar.multichannel.tracks import diarize_tracks, typical_advantages, with_the_rest
from pydiar.vad.binarize import speech_frames

_TRACK_PIECE = 120 * SAMPLE_RATE
_FRAMES_PER_LEVEL = 2
_level_bands = Filterbank(mel_filters(26)[::2])


def speech_in(heard: Heard, given: Sequence[Turn] | None) -> Mask:
    frames = len(heard.cepstra)
    return speech_frames(heard.odds, frames) if given is None else to_mask(given, frames)


def diarize_channels(
    model: Model,
    audio: Audio,
    given: Sequence[Turn] | None,
    speakers: tuple[int, int] | None,
    threads: int,
    listen: Callable[[Iterable[Floats], Network, int], Heard],
    diarize: Callable[[Model, Heard, Mask, tuple[int, int] | None, int], Ints],
) -> tuple[Heard, Ints]:
    """What was heard, and layers x frames of labels. `listen` and `diarize` work on the mix."""
    locator = Locator(audio)
    blocks = audio.mono_blocks() if audio.channels == 1 else locator.mono_blocks()
    heard = listen(blocks, model.activity, threads)
    speech = speech_in(heard, given)
    if not speech.any():
        return heard, np.full((1, len(speech)), -1)
    if audio.channels == 1:
        return heard, diarize(model, heard, speech, speakers, threads)

    position = locator.position()
    levels = decibels(position.powers[: len(heard.odds)].T)
    if len(channels := close_channels(levels)) > 1:
        tracks, own = _hear_each(model, audio, channels, threads)
        found = _by_track(model, [*tracks, heard], own, levels[channels], given, speakers)
        if found and _has_enough(found[1], speakers):
            return found
    layers = diarize(model, heard, speech, speakers, threads)
    placed = with_position(model.jfa, heard, position, layers, speakers)
    return heard, placed if _has_enough(placed, speakers) else layers


def _has_enough(layers: Ints, speakers: tuple[int, int] | None) -> bool:
    """Position works in rows, of which a very short clip may have too few."""
    return speakers is None or len(np.unique(layers[layers >= 0])) >= speakers[0]


def _hear_each(
    model: Model, audio: Audio, channels: list[int], threads: int
) -> tuple[list[Heard], Mask]:
    """A second pass: each channel by itself, and the rows in which its sound is its own."""

    def hear_one(samples: Floats) -> tuple[Heard, Floats]:
        levels = _level_bands(samples)[::_FRAMES_PER_LEVEL] / NEPERS_PER_DB
        return hear([samples], model.activity), levels.astype(np.float16)

    cut = pieces((block[:, channels] for block in audio.blocks()), _TRACK_PIECE, 0, 1)
    parts = list(map_ahead(hear_one, (track for piece in cut for track in piece.own), threads))
    tracks, levels = [], []
    for index in range(len(channels)):
        heard, bands = zip(*parts[index :: len(channels)], strict=True)
        tracks.append(Heard(sum(one.samples for one in heard), *stacked(one[1:] for one in heard)))
        levels.append(np.concatenate(bands))
    return tracks, run_means(own_sound(np.array(levels)).T, STEP // _FRAMES_PER_LEVEL).T >= 0.5


def _by_track(
    model: Model,
    tracks: list[Heard],
    own: Mask,
    levels: Floats,
    given: Sequence[Turn] | None,
    speakers: tuple[int, int] | None,
) -> tuple[Heard, Ints] | None:
    """None unless two tracks turn out to have talkers of their own. The last track is the mix."""
    mix, frames = tracks[-1], len(tracks[-1].cepstra)
    speech = np.array([run_means(speech_in(track, given), STEP) > 0 for track in tracks])
    lead = advantages(levels)
    odds = np.array([track.odds[:, 0] for track in tracks])
    typical = typical_advantages(own & speech[:-1], levels, lead, odds)
    if not typical.any():
        return None
    talking = with_the_rest(
        own & speech[:-1] & (typical > 0)[:, None], speech[-1], given is not None
    )
    labels = diarize_tracks(model, tracks, talking, typical[typical > 0].min(), speakers)

    # In an overlap, the track that has been the louder for about a second leads.
    lead = np.array(
        [np.convolve(row, np.ones(13))[6:-6] for row in (*lead, np.zeros(lead.shape[1]))]
    )
    loudest = np.where(talking, lead, -np.inf).argmax(axis=0)
    rows = np.vstack([labels[loudest, 0, np.arange(len(loudest))], *labels])
    layers = rows.repeat(STEP, axis=1)[:, :frames]
    if given is not None:
        layers[:, ~to_mask(given, frames)] = -1
    cepstra, bands, source = mix.cepstra.copy(), mix.bands.copy(), loudest.repeat(STEP)[:frames]
    for index, track in enumerate(tracks[:-1]):  # a voice is cleanest on its own track
        leads = source == index
        cepstra[leads], bands[leads] = track.cepstra[leads], track.bands[leads]
    return mix._replace(cepstra=cepstra, bands=bands), layers
