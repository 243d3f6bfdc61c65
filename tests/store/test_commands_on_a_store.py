import json

import pytest


def test_from_an_archive_to_a_named_transcript(run, audio, truth, tmp_path):
    (audio / "wednesday.wav").rename(tmp_path / "wednesday.wav")
    run("link audio --store index")
    run("report --store index")
    assert (tmp_path / "report.html").stat().st_size > 20_000
    for person in json.loads(run("people list --store index --json")):
        run(f"people name --store index {person['id']} 'Host {person['id'][1:]}'")
    added = run("link wednesday.wav --store index --only-new")
    assert {line.split()[1] for line in added.splitlines()} == {"wednesday"}
    segments = [{"start": a, "end": b, "text": "Hello."} for a, b, _ in truth["wednesday"]]
    (tmp_path / "wednesday.json").write_text(json.dumps({"segments": segments}))
    assert "Host 1" in run("attribute wednesday.json index")
    assert "Host 1" in run("people find --store index wednesday.wav")
    assert run("people enroll --store index 'Host 1' wednesday.wav").startswith("P1\nEnr")
    run("store recompute --store index")


def test_corrections(run, store):
    said = "Moved 0:30-1:06 of a from P1, P2 to a new person, P5."
    assert run("people assign --store index a new --time '0:30 - 1:05.5'") == f"P5\n{said}\n"
    assert store["a"].turns[1] == (30, 65.5, "P5")
    assert run("people show --store index P5").splitlines()[1].split()[:2] == ["a", "S3"]
    run("people merge --store index P3 P4")
    run("people forget --store index P2")
    assert "(forgotten)" in run("people list --store index")
    run("store remove --store index b")
    assert [line[0] for line in run("store list --store index").splitlines()[1:]] == ["a", "c"]
    assert "Relinking moved 0 clusters" in run("link --store index --relink")


def test_mistakes_are_explained(run, store, tmp_path):
    assert "such as 1:05-1:30" in run("people assign --store index a P1 --time 1,5-3", 2)
    assert "is not a store" in run("people list --store typo", 1)
    assert "also an input" in run("link --store index -o index/store.sqlite --format rttm", 1)
    assert "several files" in run("link --store index --format textgrid", 1)
    assert "Missing argument" in run("link", 2)
    store.remove("b", "c")
    (tmp_path / "b.json").write_text('{"segments": []}')
    assert "no recording 'b'" in run("attribute b.json index", 1)


def test_only_new_loses_nothing_to_a_refused_output_or_a_rerun(run, audio, tmp_path):
    assert "several files" in run("link audio --store index --only-new -o new.TextGrid", 1)
    run("link audio --store index --only-new -o new.rttm")
    written = (tmp_path / "new.rttm").read_text()
    assert {line.split()[1] for line in written.splitlines()} == {"monday", "tuesday", "wednesday"}
    assert "left as it was" in run("link audio --store index --only-new -o new.rttm")
    assert (tmp_path / "new.rttm").read_text() == written


@pytest.mark.parametrize("output", ["index", "index/store.sqlite", "index/store.sqlite-journal"])
def test_a_new_store_is_not_written_over(run, audio, tmp_path, output):
    run(f"link audio --store index -o {output} --format json", 1)
    assert not (tmp_path / "index").exists()
