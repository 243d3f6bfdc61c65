"""Checks an installed pydiar: the RTTM file that it made of examples/, and its use of SciPy."""

import sys
from pathlib import Path

import pydiar
from pydiar import _core

examples = Path(__file__).parents[1] / "examples"
assert not Path(pydiar.__file__).samefile(examples.parent / "pydiar/__init__.py")
error = pydiar.score(examples / "ref.rttm", sys.argv[1]).ar_der
assert error < 0.03, error
assert len(pydiar.link(examples / "monday.mp3", distance="kl", people=2).people) == 2
print(f"arDER {error:.1%} with the {_core.isa} kernels, on Python {sys.version.split()[0]}")
