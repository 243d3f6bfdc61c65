"""The report in Chromium."""

import shlex
import shutil
import stat

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from made_up import meeting, season

import pydiar
from pydiar import Turn
from pydiar.cli import main
from pydiar.reporting.clips import best_stretch, read_stretches

MARKUP = "</script><img src=x onerror=alert(1)><!-- $data & \"'"


@pytest.fixture
def show(browser, tmp_path):
    """Opens a store's report offline. It must ask for no other file, and raise no error."""
    page, faults = browser.new_page(offline=True), []
    path = tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda ask: ask.url == path.as_uri() or faults.append(ask.url[:80]))

    def opened(store):
        pydiar.report(store, path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert not faults


def test_clips_play_and_names_stay_text(show, named):
    named.people.name("john", MARKUP)
    named.people.forget("cori")
    page = show(named)
    assert page.locator("img").count() == 0
    assert page.locator("#people article", has_text="forgotten").locator(".clip").count() == 0
    clips = page.locator("#people article", has_text=MARKUP).locator(".clip")
    assert clips.count() == 3
    clips.first.click()
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    assert 1 < page.evaluate("document.querySelector('audio').duration") < 5.5
    assert page.locator("#recordings svg").count() == 7


def test_each_question_comes_with_a_command_that_settles_it(show, store):
    pydiar.link(meeting("-it's <b>", [(3, 8, 9, 10, 11, 12)]), store=store, threshold=1e-4)
    pydiar.link(meeting("e", [4], noise=1), store=store, threshold=1 - 1e-15)
    assert show(store).locator("#review article").count() == 2
    for _ in range(2):
        command = show(store).locator("#review code").first.text_content()
        assert CliRunner().invoke(main, shlex.split(command)[1:]).exit_code == 0
    assert show(store).locator("#review article").count() == 0
    assert store["e"].speakers == ("P4",)


def test_a_thousand_recordings_stay_usable(show, tmp_path):
    pydiar.link(season(1000, 300, cast=2), store=tmp_path / "s", only_new=True)
    page = show(tmp_path / "s")
    assert page.locator("*").count() < 3000
    page.locator("#recordings .more").click()
    assert page.locator("#recordings article").count() == 124
    page.fill("#search", "E00999")
    assert page.locator("#recordings article").count() == 1
    assert page.locator("#people article").count() == 2
    page.locator("#people a").first.click()
    places = pydiar.Store(tmp_path / "s").people.show(page.input_value("#search"))
    assert page.locator("#recordings article").count() == len(places)


def test_a_clip_is_of_one_voice_and_from_the_right_place(tmp_path):
    turns = [Turn(0, 4, "a"), Turn(1, 15, "b"), Turn(14, 30, "a")]
    assert best_stretch(turns, "a") == (15, 20, "a")
    samples = np.random.default_rng(0).uniform(-1, 1, 30 * 16000).astype(np.float32)
    soundfile.write(tmp_path / "x.wav", samples, 16000, "FLOAT")
    (clip,) = read_stretches(tmp_path / "x.wav", [Turn(15, 20, "a")])
    assert np.array_equal(clip, samples[15 * 16000 : 20 * 16000])


def test_changed_audio_gives_no_clips_and_the_store_is_not_overwritten(named, audio, tmp_path):
    shutil.copy(audio / "tuesday.wav", audio / "monday.wav")
    with pytest.warns(pydiar.PydiarWarning, match="no clips of monday"):
        pydiar.report(named, tmp_path / "r.html")
    with pytest.raises(pydiar.InputError, match="also an input"):
        pydiar.report(named, named.folder / "store.sqlite")
