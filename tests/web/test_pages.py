"""The app in Chromium."""

import re

import pytest
from made_up import said, speakers
from playwright.sync_api import expect

import pydiar

MARKUP = "</script><img src=x onerror=alert(1)> & \"'"
PLAYING = "() => document.querySelector('audio').currentTime > 0"


@pytest.fixture
def page(browser, server):
    """It must ask no other server for anything, and raise no error."""
    opened, faults = browser.new_page(viewport={"width": 1000, "height": 700}), []
    own = server.origin, "blob:"
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda one: "status of 4" in one.text or faults.append(one.text))
    opened.on("request", lambda ask: ask.url.startswith(own) or faults.append(ask.url))
    expect.set_options(timeout=30_000)
    yield opened
    opened.close()
    assert not faults


def settled(page, notice):
    expect(page.locator("#notice")).to_contain_text(notice)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def tab_to(page, text):
    for _ in range(40):
        press(page, "Tab")
        if page.evaluate("document.activeElement.textContent") == text:
            return
    raise AssertionError(f"Tab never reaches {text}")


def test_a_whole_review_by_keyboard_alone(page, server, store):
    page.goto(server.single_use_link())
    question = page.locator(".question h2")
    expect(question).to_have_text(re.compile("P3 .* P1|P4 .* P2"))
    if "P3" not in (first := question.text_content()):
        press(page, "k")
        expect(question).not_to_have_text(first)
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    press(page, "2")
    page.wait_for_function(PLAYING)
    press(page, "d")
    settled(page, "Marked P1 and P3 as different")
    press(page, "u")
    settled(page, "Undone")
    press(page, "s")
    settled(page, "Merged P3")
    page.wait_for_function(PLAYING)  # The next question plays by itself.
    skipped = question.text_content()
    press(page, "k")
    expect(question).not_to_have_text(skipped)

    tab_to(page, "People")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("People")
    tab_to(page, "P1")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("P1")
    press(page, "n")
    page.keyboard.type("Ada\n")
    settled(page, 'Named P1 "Ada"')

    tab_to(page, "a")
    press(page, "Enter")
    expect(page.locator(".track")).to_have_count(2)
    press(page, "ArrowRight Shift+ArrowRight Shift+ArrowRight ArrowDown g")
    page.keyboard.type("Grace\n")
    settled(page, '"Grace"')
    assert [turn.speaker for turn in store["a"]] == ["Ada", "Grace", "Ada", "P2"]
    assert store["a"].turns[1][:2] == pytest.approx((2.4, 7.2))
    assert speakers(store)["b"] == ["Ada", "P4"]


def test_the_timeline_with_words_that_stay_text(page, server, store):
    store.people.name("P2", MARKUP)
    words = {"segments": [said(10, "Good morning."), said(70, f"The budget {MARKUP}")]}
    pydiar.attribute(words, store, recording="a", keep=True)
    page.goto(server.link)
    page.fill("#search input", "budget")
    press(page, "Enter")
    page.get_by_role("link", name="a, 1:10").click()
    expect(page.locator(".cue.now")).to_contain_text(f"{MARKUP}P2The budget {MARKUP}")
    assert page.locator("img").count() == 0

    lane = page.locator(".track").first.bounding_box()
    x, y, second = lane["x"], lane["y"] + 10, lane["width"] / 120
    page.mouse.click(x + 30.5 * second, y)
    page.wait_for_function(PLAYING)
    assert re.search(r"start=30\.", page.evaluate("document.querySelector('audio').src"))
    expect(page.locator(".cue.now")).to_contain_text("Good morning.")

    page.mouse.move(x + 5 * second, y)
    page.mouse.down()
    page.mouse.move(x + 80 * second, y)
    page.mouse.up()
    page.get_by_role("button", name="Give to").click()
    page.keyboard.type("p5\n")
    settled(page, "from P1 to P5")
    assert [turn.speaker for turn in store["a"]] == ["P1", "P5", MARKUP]  # Only that lane's.
    expect(page.locator(".cue").first).to_contain_text("P5")
    ticks = page.locator(".axis").text_content()
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator(".axis")).not_to_have_text(ticks)


def test_a_person_is_merged_moved_and_forgotten(page, server, store):
    store.people.name("P1", "Ada Lovelace")
    page.goto(f"{server.link}#person?person=P3")
    expect(page.locator(".columns section").last.locator(".row").first).to_contain_text("Ada")
    page.get_by_label("Name", exact=True).fill("love")
    expect(page.locator("datalist option")).to_have_attribute("value", "Ada Lovelace")
    page.get_by_label("Name", exact=True).fill("ada lovelace")
    press(page, "Enter")
    page.locator("dialog").get_by_role("button", name="Merge").click()
    settled(page, "Merged P3")
    expect(page.locator("h1")).to_contain_text("Ada Lovelace")
    page.get_by_role("button", name="Move").first.click()
    press(page, "Enter")
    settled(page, "to a new person, P6")
    for keys, left in ("Enter", 3), ("Tab Enter", 0):
        page.get_by_role("button", name="Forget").click()
        press(page, keys)
        expect(page.locator("dialog")).to_have_count(0)
        settled(page, "new person" if left else "Forgot P1")
        assert len(store.history()) == left


def test_changes_from_elsewhere_and_missing_audio_show_in_a_narrow_window(page, server, add, store):
    page.set_viewport_size({"width": 340, "height": 700})
    store.sources()["a"].unlink()
    page.goto(server.link)
    expect(page.locator(".question")).to_contain_text("The audio of a is no longer at")
    add("d", [7])
    store.people.name("P1", "x" * 200)
    expect(page.locator("#summary")).to_have_text("4 recordings, 6 people")
    for place, sign in {
        "questions": ".question",
        "people": ".figures",
        "person?person=P1": ".naming",
        "recordings": ".cast",
        "recording?recording=a": ".problem",
        "history": ".passage",
    }.items():
        page.goto(f"{server.link}#{place}")
        page.wait_for_selector(sign)
        assert page.evaluate("document.documentElement.scrollWidth") == 340, place
