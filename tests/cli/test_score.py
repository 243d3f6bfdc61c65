import json

import pytest
from click.testing import CliRunner

from pydiar.cli import main


def score(*arguments):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "ref").write_text("SPEAKER a 1 0 10 <NA> <NA> A <NA> <NA>\n")
    (tmp_path / "hyp").write_text("SPEAKER a 1 0 8 <NA> <NA> x\nSPEAKER b 1 0 8 <NA> <NA> x\n")
    return tmp_path / "ref", tmp_path / "hyp"


def test_json_has_md_evals_keys(shared):
    case = shared / "scoring/meetings_with_uem_gaps"
    options = "--uem", case / "all.uem", "--skip-overlap", "--json"
    found = json.loads(score(case / "ref.rttm", case / "hyp.rttm", *options).stdout)
    expected = json.loads((case / "expected.json").read_text())[2]
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert {"purity", "coverage", "jer"} < found.keys()


def test_the_table_goes_to_stdout_and_warnings_to_stderr(files):
    result = score(*files, "--collar", 0, "--per-recording")
    rows = [line.split()[:4] for line in result.stdout.splitlines()[1:]]
    assert rows == [["a", "10.0", "s", "20.00%"], ["total", "10.0", "s", "20.00%"]]
    assert result.stderr == "Warning: recordings in the hypothesis only, so not scored: b\n"


def test_any_id_prints_on_a_windows_code_page(tmp_path):
    (tmp_path / "ref").write_text("SPEAKER 会议 1 0 10 <NA> <NA> A <NA> <NA>\n", "utf-8")
    words = "score", str(tmp_path / "ref"), str(tmp_path / "ref"), "--per-recording"
    assert "会议".encode() in CliRunner("cp1252").invoke(main, words).stdout_bytes


def test_errors_are_one_line(files):
    result = score(files[0], "gone.rttm")
    assert result.exit_code == 1
    assert result.stderr == "Error: gone.rttm: cannot be read (No such file or directory)\n"
