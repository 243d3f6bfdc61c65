"""The longest that each command takes to notice Ctrl-C, on large inputs. Run with -s to see it."""

import json
import shutil
import subprocess
import sys

import pytest
from sizes import joined, scaled

import pydiar
from pydiar.evaluation.simulation import draw_collection

# A timer's signal is handled just where Ctrl-C would be. CPU time leaves other programs out.
_WATCH = """
import signal, sys, time
import pydiar.cli

last, longest = time.process_time(), (0, "")
def note(_, frame):
    global last, longest
    now = time.process_time()
    last, longest = now, max(longest, (now - last, frame.f_code.co_qualname))

signal.signal(signal.SIGPROF, note)
signal.setitimer(signal.ITIMER_PROF, 0.01, 0.01)
pydiar.cli.main(standalone_mode=False)
signal.setitimer(signal.ITIMER_PROF, 0)
print(*longest, file=sys.stderr)
"""


@pytest.fixture(scope="module")
def folder(corpora, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ctrl_c")
    for name in "meet8", "array":
        (folder / name).symlink_to((corpora / name).resolve())
    joined(corpora / "meet56ch/audio", 10, folder / "ten_hours.wav")
    (folder / "microphones").mkdir()
    shutil.copy(min((corpora / "array/audio").iterdir()), folder / "microphones")
    pydiar.link(draw_collection(scaled(50_000), 0).recordings, store=folder / "index").write(
        folder / "many.rttm"
    )
    segments = [{"start": at, "end": at + 1, "text": "Yes."} for at in range(scaled(36_000))]
    (folder / "words.json").write_text(json.dumps({"segments": segments}))
    (folder / "one.rttm").write_text("SPEAKER words 1 0 36000 <NA> <NA> A <NA> <NA>\n")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "diarize ten_hours.wav -j 1",
        "link meet8/audio --preset paper --distance hotelling -j 1",
        "link microphones -j 1",
        "beamform microphones -o one.flac",
        "train meet8/audio --reference meet8/ref.rttm -o own.npz -j 1",
        "tune microphones --reference array/ref.rttm -o weights.toml -j 1",
        "plot errors meet8/audio --reference meet8/ref.rttm -o errors.png -j 1",
        "score many.rttm many.rttm",
        "attribute words.json one.rttm",
        f"bench link {scaled(100_000)} -j 1",
        "link --store index --relink -j 1",
        "report --store index -j 1",
        "people list --store index",
        "people forget --store index P1",
    ],
)
def test_time_to_notice_ctrl_c(folder, command):
    words = sys.executable, "-P", "-c", _WATCH, *command.split()
    run = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    seconds, function = run.stderr.split()[-2:]
    print(f"\n{float(seconds):.2f} s in {function}: {command}")
