"""What every page is: one offline file, with a policy that allows only its own style and script."""

import hashlib
from base64 import b64encode
from importlib.resources import files
from string import Template

from bot import __version__
from bot.render.html.markup import Markup, tag, text


def write_page(title: str, body: Markup, own_style: str, script: str | None = None) -> str:
    style = f"{read_asset('page.css')}\n{own_style}"
    return Template(read_asset("page.html")).substitute(
        title=text(title),
        style=style,
        style_source=_policy_hash(style),
        script=tag("script", Markup(script), type="module") if script else "",
        script_source=_policy_hash(script) if script else "none",
        body=body,
        version=__version__,
    )


def read_asset(name: str, package: str = "bot.render.html") -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def figure(title: str, value: str, *details: str | None) -> Markup:
    """One entry of the header's list of figures."""
    return tag("div", tag("dt", title), tag("dd", tag("b", value), *details))


def _policy_hash(source: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(source.encode()).digest()).decode()
