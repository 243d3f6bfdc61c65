"""Requests to the test's own server."""

import io
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil
import pytest
import soundfile
from click.testing import CliRunner
from made_up import contents

from pydiar.cli import main
from pydiar.web import app


def fetch(link, path="/", body=None, headers=None, **query):
    parts = urlsplit(link)
    with closing(HTTPConnection(parts.netloc, timeout=60)) as connection:
        method, sent = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, f"{path}?{urlencode(query)}&{parts.query}", sent, headers or {})
        response = connection.getresponse()
        response.content = response.read()
    return response


def error(response):
    return response.status, json.loads(response.content)["error"]


@pytest.mark.parametrize("path", ["/", "/api/people", "/audio", "/api/forget", "/elsewhere"])
def test_nothing_is_served_without_the_token_or_to_another_site(server, store, path):
    body, before = {"person": "P1"} if "forget" in path else None, contents(store)
    refused = [
        fetch(server.origin, path, body),
        fetch(f"{server.origin}/?token=%C3%A9&ticket=", path, body),
        fetch(server.link[:-1], path, body),
        *(
            fetch(server.link, path, body, {name: value})
            for name, value in [
                ("Host", "site.invalid"),
                ("Host", "127.0.0.1.site.invalid"),
                ("Origin", "http://site.invalid"),
                ("Origin", "http://127.0.0.1"),
                ("Origin", "null"),
            ]
        ),
    ]
    assert {response.status for response in refused} == {403}
    assert contents(store) == before


def test_the_link_for_the_browser_works_once(server):
    link = server.single_use_link()
    assert server.origin + fetch(link).getheader("Location") == server.link
    assert fetch(link).status == 403
    assert fetch(server.link).getheader("Cache-Control") == "no-store"


def test_audio_comes_by_range(server, tmp_path):
    def part(bytes_):
        return fetch(server.link, "/audio", None, {"Range": bytes_}, recording=3, start=10)

    whole = part("").content
    original = soundfile.read(tmp_path / "c.flac", dtype="int16")[0]
    assert np.array_equal(soundfile.read(io.BytesIO(whole), dtype="int16")[0], original[160_000:])
    for asked, first, stop in (
        ("0-1", 0, 2),
        ("41-300000", 41, 300_001),
        ("500001-", 500_001, len(whole)),
        ("-7", len(whole) - 7, len(whole)),
        ("640000-999999", 640_000, len(whole)),
    ):
        response = part(f"bytes={asked}")
        assert (response.status, response.content) == (206, whole[first:stop])
        assert response.getheader("Content-Range") == f"bytes {first}-{stop - 1}/{len(whole)}"
    assert part(f"bytes={len(whole)}-").status == 416


def test_only_audio_that_the_store_lists_is_served(server, store, tmp_path):
    def play(recording):
        return fetch(server.link, "/audio", recording=recording, end=1)

    assert [play(number).status for number in (1, 2, 3)] == [200] * 3
    assert play(tmp_path / "a.flac").status == 400
    store.remove("a")
    assert error(play(1)) == (404, "the store has no such recording")
    (tmp_path / "c.flac").replace(tmp_path / "b.flac")
    for number in 2, 3:
        assert "is no longer at" in error(play(number))[1]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("name", []),
        ("name", {"person": 1, "name": "Ada"}),
        ("name", {"person": "P1", "name": "x" * 70_000}),
        ("name", {"person": "P1", "name": "\ud800"}),
        ("merge", {"person": "P1", "other": "P99"}),
        ("answer", {"person": 1, "other": 3, "same": "no"}),
        ("answer", {"person": 1, "same": True}),
        ("answer", {"person": 10**400, "cluster": 1, "same": True}),
        ("assign", {"recording": "a", "person": "new", "start": "nan", "end": 5}),
        ("assign", {"recording": "a\0", "person": "new", "speaker": "S1"}),
        ("undo", {}),
    ],
)
def test_a_bad_request_is_explained_and_changes_nothing(server, store, path, body):
    before = contents(store)
    assert error(fetch(server.link, f"/api/{path}", body))[0] == 400
    assert contents(store) == before


def test_a_busy_store_can_be_tried_again(server, store, monkeypatch):
    monkeypatch.setattr(app, "_PATIENCE_S", 0)
    naming = "/api/name", {"person": "P1", "name": "Ada"}
    with closing(sqlite3.connect(store.folder / "store.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        status, message = error(fetch(server.link, *naming))
        assert (status, "is busy" in message) == (503, True)
        assert fetch(server.link, "/api/questions").status == 200
    assert fetch(server.link, *naming).status == 200
    assert store.people.list()[0].name == "Ada"


def test_the_command_prints_its_link_and_stops_while_audio_is_being_sent(store):
    command = sys.executable, "-m", "pydiar", "review", "--store", store.folder, "--no-browser"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            link = urlsplit(process.stdout.readline().strip())
            listening = psutil.Process(process.pid).net_connections()
            assert [tuple(one.laddr) for one in listening] == [("127.0.0.1", link.port)]
            with closing(HTTPConnection(link.netloc)) as paused:
                paused.request("GET", f"/audio?recording=1&{link.query}")
                with paused.getresponse() as response:
                    assert response.read(4) == b"RIFF"
                    process.send_signal(signal.SIGINT)
                    assert process.wait(60) == 0
        finally:
            process.kill()
        assert len(process.stderr.readlines()) == 1


def test_a_wrong_folder_or_a_taken_port_is_explained(server, store, tmp_path):
    def refusal(*words):
        return CliRunner().invoke(main, ["review", "--no-browser", *map(str, words)]).stderr

    assert "is not a store" in refusal("--store", tmp_path)
    assert "cannot be used" in refusal(
        "--store", store.folder, "--port", urlsplit(server.link).port
    )
