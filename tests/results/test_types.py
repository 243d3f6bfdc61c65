from xml.etree import ElementTree

from pydiar.core.timeline import Turn
from pydiar.results.types import Archive, Diarization

NAME = "<b>Zoë</b> & co"
MEETING = Diarization("a<i>", (Turn(0, 70, NAME), Turn(2, 3, "B"), Turn(68, 75, "B")), 80.0)


def test_exclusive_gives_an_overlap_to_who_began():
    assert MEETING.exclusive.turns == (Turn(0, 70, NAME), Turn(70, 75, "B"))
    assert MEETING.exclusive.duration == 80


def test_exclusive_prefers_what_the_diarizer_knows():
    leading = (Turn(0, 68, NAME), Turn(68, 75, "B"))
    assert Diarization("a", MEETING.turns, leading_turns=leading).exclusive.turns == leading


def test_to_pyannote_keeps_simultaneous_turns():
    annotation = Diarization("a", (Turn(0, 1, "A"), Turn(0, 1, "B"))).to_pyannote()
    assert (annotation.uri, sorted(annotation.chart())) == ("a", [("A", 1), ("B", 1)])


def test_repr_is_a_summary():
    speakers = f"({NAME} 1:10, B 0:08)"
    assert repr(MEETING) == f"<Diarization 'a<i>': 1:20, 3 turns, 2 speakers {speakers}>"
    archive = Archive({"a": MEETING}, {"b": "unreadable"})
    assert repr(archive) == f"<Archive: 1 recording, 1:20, 2 people {speakers}, 1 failure>"
    assert repr(Diarization("a", ())) == "<Diarization 'a': 0:00, 0 turns, 0 speakers>"


def test_names_stay_text_in_a_notebook():
    for result in MEETING, Archive({"a": MEETING}):
        table = ElementTree.fromstring(result._repr_html_())
        assert [cell.text for cell in table.iter("td")][:2] == [NAME, "1:10"]
        assert not {"b", "i"} & {element.tag for element in table.iter()}
