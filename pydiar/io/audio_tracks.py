"""Which of a file's audio tracks belong together, by what the file says of them."""

from collections.abc import Sequence
from numbers import Integral

from pydiar.errors import InputError
from pydiar.io.headers import Track


def choose_tracks(
    name: str, tracks: Sequence[Track], wanted: int | None
) -> tuple[list[int], dict[int, str]]:
    """The indices of those to read, the main one first, and why each of the others is left out.

    `wanted` counts from 1.
    """
    if wanted is not None:
        require_track(name, len(tracks), wanted)
        return [wanted - 1], {}

    def rank(index: int) -> tuple[bool, ...]:
        return not tracks[index].rate, not tracks[index].default, bool(tracks[index].role)

    main, *others = ranked = sorted(range(len(tracks)), key=rank)
    language = next((tracks[i].language for i in ranked if tracks[i].language), "")
    left_out = {}
    for index in others:
        track = tracks[index]
        if not track.rate:
            left_out[index] = "cannot be decoded"
        elif track.program != tracks[main].program:
            left_out[index] = "another programme"
        elif track.language not in ("", language):
            left_out[index] = f"in {track.language!r:.12}"
        elif track.role:
            left_out[index] = track.role
    return [index for index in ranked if index not in left_out], left_out


def checked_track(wanted: object) -> int | None:
    if wanted is None:
        return None
    if not isinstance(wanted, Integral) or int(wanted) < 1:
        raise InputError(f"audio tracks are counted from 1, so there is no audio track {wanted!r}")
    return int(wanted)


def require_track(name: str, count: int, wanted: int | None) -> None:
    if (checked_track(wanted) or 1) > count:
        raise InputError(f"{name}: has no audio track {wanted}, only {count}")
