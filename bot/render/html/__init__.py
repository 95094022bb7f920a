"""The explorer: one HTML file that works offline."""

import hashlib
from base64 import b64encode
from importlib.resources import files
from string import Template

from bot import __version__
from bot.model.report import Report
from bot.render import wording
from bot.render.html.data import packed_data
from bot.render.html.markup import tag, text
from bot.render.html.sections import body

_STYLES = ("page.css", "explorer.css")
# Joined into one module, so each may use what the earlier ones declare.
_SCRIPTS = ("dom", "words", "data", "table", "matrix", "jobs", "tests", "main")


def render_html(report: Report) -> str:
    style = "\n".join(map(_source, _STYLES))
    script = "\n".join(_source(f"script/{name}.js") for name in _SCRIPTS)
    data = (
        tag("script", packed, type="application/octet-stream", id=f"data-{name}")
        for name, packed in packed_data(report).items()
    )
    return Template(_source("page.html")).substitute(
        title=text(wording.joined([wording.headline(report), report.run.workflow])),
        style=style,
        style_hash=_policy_hash(style),
        script=script,
        script_hash=_policy_hash(script),
        body=body(report),
        data="\n".join(data),
        version=__version__,
    )


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(source.encode()).digest()).decode()
