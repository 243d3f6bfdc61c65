from pathlib import Path

import pytest

import pydiar

EXAMPLES = Path(__file__).parents[2] / "examples"
REFERENCE = EXAMPLES / "ref.rttm"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    pydiar.link(EXAMPLES, store=(folder := tmp_path_factory.mktemp("index")))
    return folder


CALLS = {
    "diarize_all": lambda store, **how: pydiar.diarize_all(EXAMPLES, **how),
    "link": lambda store, **how: pydiar.link(EXAMPLES, **how),
    "link into a store": lambda store, **how: pydiar.link(EXAMPLES, store="new", **how),
    "recompute": lambda store, **how: pydiar.Store(store).recompute(**how),
    "report": lambda store, **how: pydiar.report(store, "report.html", **how),
    "train": lambda store, **how: pydiar.train(EXAMPLES, REFERENCE, **how),
    "tune": lambda store, **how: pydiar.tune(EXAMPLES, REFERENCE, streams=["mfcc", "fdlp"], **how),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_callback_is_told_a_count_that_rises_to_the_total(call, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reports = []
    CALLS[call](store, progress=lambda done, total: reports.append((done, total)))
    assert reports == sorted(reports)
    assert all(done <= total for done, total in reports)
    assert reports[0][0] == 0
    assert reports[-1][0] == reports[-1][1] >= 3
