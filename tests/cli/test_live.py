import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import pydiar
from pydiar.cli import main
from pydiar.io.audio import open_audio
from pydiar.io.rttm import read_rttm, rttm_lines

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def pcm():
    return (open_audio(EXAMPLES / "monday.mp3").mono()[: 15 * 16000] * 2**15).astype(np.int16)


def wav(samples):
    soundfile.write(file := BytesIO(), samples, 16000, format="WAV")
    return file.getvalue()


def expected(samples, recording="live"):
    stream = pydiar.Stream()
    return "".join(rttm_lines({recording: stream.feed(samples) + stream.close()}))


def live(*arguments, **keywords):
    return CliRunner().invoke(main, ["live", *map(str, arguments)], **keywords)


def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-m", "pydiar", "live", *arguments], **pipes)


def test_a_file_and_standard_input_give_what_the_class_gives(pcm, tmp_path):
    (path := tmp_path / "my call.wav").write_bytes(wav(pcm))
    assert live(path, "--wait", 0.2).stdout == expected(pcm, "my_call") != ""
    os.utime(path, (0, 0))  # finished long ago, so nothing is waited for
    assert live(path, "--wait", 9999).stdout == expected(pcm, "my_call")
    assert live("-", input=wav(pcm)).stdout == expected(pcm)
    raw = pcm.repeat(2).tobytes()
    assert live("-", "--rate", 16000, "--channels", 2, input=raw).stdout == expected(pcm)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_lines_come_at_once_and_ctrl_c_gives_the_rest(pcm, tmp_path):
    with started("-", "--offline", tmp_path / "all.rttm") as process:
        (watchdog := threading.Timer(120, process.kill)).start()
        process.stdin.write(wav(pcm)[: 44 + 2 * 64_000])  # 4 s, and the pipe stays open
        process.stdin.flush()
        first = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest, messages = process.stdout.read(), process.stderr.read()
        watchdog.cancel()
    assert process.returncode == 130 and messages == b"Interrupted.\n"
    (tmp_path / "live.rttm").write_bytes(first + rest)
    assert rest and read_rttm(tmp_path / "live.rttm")["live"][-1].end > 2.5
    assert read_rttm(tmp_path / "all.rttm")["live"][-1].end > 2.5


def test_a_growing_file_is_followed_past_the_length_in_its_header(pcm, tmp_path, monkeypatch):
    (path := tmp_path / "live.wav").write_bytes(wav(pcm[:80_000]))
    rest = [pcm[160_000:], pcm[80_000:160_000]]

    def grow(_seconds):
        with path.open("ab") as file:
            file.write(rest.pop().tobytes() if rest else b"")

    monkeypatch.setattr("pydiar.streaming.sources.sleep", grow)
    assert live(path, "--wait", 1).stdout == expected(pcm)


def test_an_address_that_breaks_gives_what_it_sent_and_hides_its_password(pcm):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(wav(pcm))))
            self.end_headers()
            self.wfile.write(wav(pcm)[:300_000])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}/a.wav"
        result = live(f"http://me:secret@{address}?key=secret", env={"no_proxy": "127.0.0.1"})
        server.shutdown()
    assert result.exit_code == 1 and f"http://{address}: cannot be read" in result.stderr
    assert "secret" not in result.output
    assert 8.5 < sum(map(float, result.stdout.splitlines()[-1].split()[3:5])) < 9.4


def test_a_device_is_opened_by_its_format():
    result = live("anullsrc=duration=3", "--input-format", "lavfi")
    assert (result.exit_code, result.output) == (0, "")


def test_names_events_and_adding_to_the_store(tmp_path):
    store = tmp_path / "store"
    first = pydiar.link(EXAMPLES / "monday.mp3", store=store, jobs=1).people[0]
    pydiar.Store(store).people.name(first, "Zoë Ng")
    arguments = EXAMPLES / "wednesday.mp3", "--store", store, "--wait", 0.01
    result = live(*arguments)
    assert " Zoë_Ng " in result.stdout and " is Zoë Ng." in result.stderr
    result = live(*arguments, "--json", "--add", "--offline", tmp_path / "all.rttm")
    lines = list(map(json.loads, result.stdout.splitlines()))
    hers = [line["type"] for line in lines if "Zoë Ng" in line.values()]
    assert hers[:2] == ["recognition", "turn"]
    assert "Zoë Ng" in pydiar.Store(store)["wednesday"].speakers
    assert " Zoë_Ng " in (tmp_path / "all.rttm").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "data", "message"),
    [
        (["missing.wav"], b"", "missing.wav: cannot be read"),
        (["-"], b"", "standard input"),
        (["-"], b"not audio " * 999, "standard input"),
        (["-"], b"ffconcat version 1.0\nfile other.wav\n", "standard input"),
        (["-", "--latency", 0.1], b"", "latency"),
        (["-", "--input-format", "nothing"], b"", "no input format"),
        (["-", "--rate", 50], bytes(999), "rate of 50"),
        (["-", "--add"], b"", "needs --store"),
        ([EXAMPLES / "monday.mp3", "--offline", EXAMPLES / "monday.mp3"], b"", "monday.mp3"),
    ],
    ids=range(9),
)
def test_what_cannot_work_is_refused(arguments, data, message):
    result = live(*arguments, input=data)
    assert result.exit_code and message in result.stderr and not result.stdout


def test_adding_makes_a_store_and_two_streams_of_one_id_are_both_kept(pcm, tmp_path):
    for samples in pcm[:100_000], pcm[100_000:]:
        result = live("-", "--store", tmp_path / "new", "--add", input=wav(samples))
        assert result.exit_code == 0 and "Added live" in result.stderr
    assert len(pydiar.Store(tmp_path / "new")) == 2
