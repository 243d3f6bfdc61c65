"""The library prints nothing, logs what it does, and takes calls from several threads."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from made_up import said

import pydiar

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = sorted(EXAMPLES.glob("*.mp3"))


def test_messages_go_through_logging_and_warnings_only(tmp_path, capfd, caplog, fake_whisper):
    data = bytearray(FILES[0].read_bytes())
    data[50_000:60_000] = bytes(10_000)
    handlers = logging.getLogger().handlers[:]
    with caplog.at_level(logging.DEBUG, "pydiar"):
        with pytest.warns(pydiar.PydiarWarning):
            pydiar.diarize(bytes(data))
        pydiar.link(FILES[1], store=(store := pydiar.Store(tmp_path / "index")))
        pydiar.transcribe(store)
        pydiar.attribute([said(1, "Hello.")], store, keep=True)
        pydiar.clips(store, tmp_path / "clips")
    assert capfd.readouterr() == ("", "")
    assert "tuesday: finished" in caplog.messages and "takes the place of" in caplog.text
    assert logging.getLogger().handlers == handlers and not logging.getLogger("pydiar").handlers


def test_calls_from_several_threads_give_what_they_give_alone(tmp_path):
    def job(number):
        file, store = FILES[number % 3], pydiar.Store(tmp_path / "index")
        options = [{}, {"preset": "paper"}][number % 2]
        one = pydiar.diarize(file.read_bytes(), jobs=1 + number % 2, **options)
        pydiar.link(file, store=store)
        pydiar.attribute([said(1, f"Word{number % 3}")], store, recording=file.stem, keep=True)
        hits = [hit[:3] for hit in store.search(f"word{number % 3}")]
        return one.turns, one.speaker_table.embeddings.tobytes(), hits

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(job, range(12)))
    assert together == [*map(job, range(6))] * 2
    assert list(pydiar.Store(tmp_path / "index")) == [file.stem for file in FILES]
