"""How results show themselves, in `repr` and in notebooks."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from colorsys import hls_to_rgb
from html import escape

from pydiar.core.timeline import Turn
from pydiar.io.formats import Diarized

_MOST_NAMES = 5
_MOST_ROWS = 30


def talk_times(turns: Iterable[Turn]) -> dict[str, float]:
    """Each speaker's seconds, the most first."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for turn in turns:
        seconds[turn.speaker] += turn.duration
    return dict(sorted(seconds.items(), key=lambda item: -item[1]))


def clock(seconds: float) -> str:
    """As in 4:05 and 1:04:05."""
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def colour(speaker: str) -> str:
    """The same for a speaker in every recording."""
    stem = speaker.rstrip("0123456789")
    # Steps of the golden angle keep P1, P2, P3 and so on far apart.
    hue = (
        zlib.crc32(stem.encode(errors="replace")) / 360
        + int(speaker[len(stem) :][-9:] or 0) * 0.382
    )
    return "#" + bytes(round(255 * part) for part in hls_to_rgb(hue % 1, 0.5, 0.6)).hex()


def describe(one: Diarized) -> str:
    times = talk_times(one.turns)
    speakers = counted(len(times), "speaker") + _leaders(times)
    return f"{clock(_length(one))}, {counted(len(one.turns), 'turn')}, {speakers}"


def describe_all(results: Sequence[Diarized], failures: int) -> str:
    times = talk_times(turn for one in results for turn in one.turns)
    people = counted(len(times), "person", "people") + _leaders(times)
    text = f"{counted(len(results), 'recording')}, {clock(sum(map(_length, results)))}, {people}"
    return f"{text}, {counted(failures, 'failure')}" if failures else text


def timeline_html(one: Diarized) -> str:
    bars: defaultdict[str, list[str]] = defaultdict(list)
    for turn in one.turns:
        bars[turn.speaker].append(f"M{turn.start:.2f} .5H{turn.end:.2f}")
    rows = [
        (
            escape(speaker),
            clock(seconds),
            f'<svg width="600" height="14" viewBox="0 0 {_length(one)} 1" '
            f'preserveAspectRatio="none"><path d="{"".join(bars[speaker])}" '
            f'stroke="{colour(speaker)}"/></svg>',
        )
        for speaker, seconds in talk_times(one.turns).items()
    ]
    span = f"0:00 to {clock(_length(one))}"
    return _table(one.recording, ("speaker", "talk time", span), rows)


def people_html(results: Sequence[Diarized], failures: int) -> str:
    appearances = Counter(name for one in results for name in {t.speaker for t in one.turns})
    rows = [
        (escape(person), clock(seconds), str(appearances[person]))
        for person, seconds in talk_times(turn for one in results for turn in one.turns).items()
    ]
    return _table(describe_all(results, failures), ("person", "talk time", "recordings"), rows)


def _length(one: Diarized) -> float:
    return one.duration or max((turn.end for turn in one.turns), default=0)


def _leaders(times: dict[str, float]) -> str:
    names = [f"{name} {clock(times[name])}" for name in list(times)[:_MOST_NAMES]]
    return f" ({', '.join(names)}{', ...' * (len(times) > len(names))})" if names else ""


def _table(caption: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if len(rows) > _MOST_ROWS:
        rows = [*rows[:_MOST_ROWS], (f"and {len(rows) - _MOST_ROWS:,} more",)]
    head = "".join(f"<th>{cell}</th>" for cell in heads)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table>"
