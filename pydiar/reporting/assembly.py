"""Makes one self-contained page of its parts, for the report and for the review app."""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

_HERE = Path(__file__).parent


class Page(NamedTuple):
    html: str
    policy: str
    """A Content Security Policy under which only its own script and style count."""


def assemble(template: Path, scripts: Sequence[str], data: object) -> Page:
    """The scripts and the style sheet lie beside the template, and follow the common ones."""
    script = _joined(_HERE / "common.js", *map(template.with_name, scripts))
    style = _joined(_HERE / "common.css", template.with_suffix(".css"))
    policy = f"default-src 'none'; script-src {_source(script)}; style-src {_source(style)}"
    html = Template(template.read_text("utf-8")).substitute(
        style=style,
        script=script,
        policy=policy,
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return Page(html, policy)


def _joined(*files: Path) -> str:
    return "\n".join(file.read_text("utf-8") for file in files)


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
