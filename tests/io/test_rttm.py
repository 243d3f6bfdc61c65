import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pydiar.core.timeline import Turn
from pydiar.errors import InputError
from pydiar.io.rttm import read_rttm, read_uem, rttm_lines

CLEAN = (
    "SPEAKER é.1 1 0.100 0.200 <NA> <NA> NA <NA> <NA>\n"
    "SPEAKER é.1 1 2.000 1.500 <NA> <NA> Zoë <NA> <NA>\n"
)
TURNS = {"é.1": [Turn(0.1, 0.3, "NA"), Turn(2.0, 3.5, "Zoë")]}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        return tmp_path / "a.txt"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(" <NA>\n", "\n"),
        CLEAN.replace(" <NA> <NA>\n", "\n"),
        CLEAN.replace(" <NA> <NA>\n", " 0.87 <NA>\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "   "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("SPEAKER", "\ufeffSPEAKER"),
        CLEAN.replace("\n", " ;; checked\n\n"),
        CLEAN.replace(" 1 ", " 0 "),
        CLEAN.rstrip(),
        CLEAN.replace("é", "e\u0301", 1),
        ";; comment\nSPKR-INFO é.1 1 <NA> <NA> <NA> unknown NA <NA>\n" + CLEAN,
        "\n".join(reversed(CLEAN.splitlines())),
    ],
)
def test_rttm_as_people_save_it(saved, text):
    assert read_rttm(saved(text)) == TURNS


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1.500", "-1.5", "duration -1.5 is negative"),
        ("1.500", "1,500", "decimals with a point"),
        ("2.000", "two", "'two' is not a number"),
        ("2.000", "nan", "not a number"),
        ("2.000", "1e9", "100 hours"),
        ("Zoë", "Zoë Roy", "11 columns"),
        ("Zoë <NA> <NA>", "Zoë Roy", "cannot hold spaces"),
        ("Zoë <NA> <NA>", "Speaker 2 <NA>", "cannot hold spaces"),
        ("Zoë <NA> <NA>", "", "7 columns"),
        ("SPEAKER é.1 1 2", "SPAEKER é.1 1 2", "not RTTM"),
    ],
)
def test_bad_lines_are_named(saved, old, new, cause):
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{cause}"):
        read_rttm(saved(CLEAN.replace(old, new)))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused(saved, encoding):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_rttm(saved(CLEAN, encoding))


def test_huge_text_is_refused_unread(tmp_path):
    with (tmp_path / "a.rttm").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="limit of 1024 MiB"):
        read_rttm(tmp_path / "a.rttm")


def test_uem(saved):
    assert read_uem(saved("\ufeffa.b 1 5 9\r\n;; c\r\na.b\t0\t0 2.5")) == {
        "a.b": [(0, 2.5), (5, 9)]
    }
    for text, cause in {"a 1 5 4": "before its start", "a 0 5": "3 columns"}.items():
        with pytest.raises(InputError, match=f"line 1: .*{cause}"):
            read_uem(saved(text))


def test_written_rttm_is_the_clean_form():
    assert "".join(rttm_lines(TURNS)) == CLEAN


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_any_names_give_valid_rttm(tmp_path_factory, recording, speaker):
    path = tmp_path_factory.getbasetemp() / "names.rttm"
    path.write_bytes("".join(rttm_lines({recording: [Turn(1, 2, speaker)]})).encode())
    [[turn]] = read_rttm(path).values()
    assert turn[:2] == (1, 2)


def test_a_comment_may_start_with_one_semicolon(tmp_path):
    (tmp_path / "a.uem").write_text("; the first ten seconds\na;b 1 0 10\n")
    assert read_uem(tmp_path / "a.uem") == {"a;b": [(0, 10)]}
