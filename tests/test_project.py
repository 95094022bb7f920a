"""The layers import in one direction, and the action, the settings and the docs agree."""

import ast
import re
import shutil
import subprocess
import tomllib
from graphlib import TopologicalSorter

import pytest
import yaml

from bot.app.settings import Inputs, load
from bot.logs.runners import RUNNERS
from bot.logs.tools import TOOLS
from tests.scenes import green_run
from tests.support import ROOT

# A layer imports from its own and from earlier ones.
LAYERS = [
    ("errors", "masking", "text", "model"),
    ("workflows",),
    ("logs", "matrix"),
    ("analysis",),
    ("render",),
    ("workers",),
    ("github",),
    ("sources",),
    ("app", "__main__"),
]
RANK = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}
WITHOUT_IO = ("model", "workflows", "logs", "matrix", "analysis", "render")
IO = ("httpx", "github", "requests", "socket", "subprocess", "os", "shutil", "tempfile")

SOURCES = sorted(ROOT.glob("bot/**/*.py"))
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def imports():
    for path in SOURCES:
        part = path.relative_to(ROOT / "bot").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield part, node.module
            elif isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)


def test_data_flows_one_way():
    ours = {(part, module.split(".")[1]) for part, module in imports() if module.startswith("bot.")}
    assert not {(part, used) for part, used in ours if RANK[used] > RANK[part]}
    assert not {used for part, used in ours if part in ("github", "sources")} & {"analysis", "render"}


def test_render_imports_only_the_model_and_analysis_no_parser():
    ours = {(part, module.split(".")[1]) for part, module in imports() if module.startswith("bot.")}
    assert {used for part, used in ours if part == "render"} <= {"render", *LAYERS[0]}
    assert not {used for part, used in ours if part == "analysis"} & {"logs", "sources"}


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checking, count too."""
    files = {
        ".".join(p.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): p for p in SOURCES
    }
    graph = {name: set() for name in files}
    for name, path in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name].update(each if each in files else node.module for each in inner)
    assert len(list(TopologicalSorter(graph).static_order())) >= len(files)


def test_the_middle_stages_do_no_io():
    assert not {
        (part, module) for part, module in imports() if part in WITHOUT_IO and module.split(".")[0] in IO
    }


def test_only_the_plan_shares_out_the_request_budget():
    readers = {path.name for path in ROOT.glob("bot/**/*.py") if re.search(r"\.budget\b", path.read_text())}
    assert readers == {"plan.py", "api.py"}


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, such as Debian 12's, matches those wrongly. Write `(?>(?:x)*)` instead."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert not [
        path for path in ROOT.glob("bot/**/*.py") if possessive.search(path.read_text(encoding="utf-8"))
    ]


def documented(page, heading):
    """The names in the first column of a section's table."""
    section = (ROOT / "docs" / page).read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    return {
        name for cell in re.findall(r"^\| (.*?) \|", section, re.M) for name in re.findall(r"`(\w+)`", cell)
    }


def test_the_action_the_settings_and_the_docs_have_the_same_inputs():
    assert set(ACTION["inputs"]) == set(Inputs.model_fields) == documented("action.md", "Inputs")


def test_the_description_is_short_enough_for_the_marketplace():
    assert len(ACTION["description"]) < 125


def test_the_actions_defaults_are_the_settings_own(monkeypatch):
    plain = load(Inputs)
    for name, declared in ACTION["inputs"].items():
        default = declared.get("default", "")
        monkeypatch.setenv(f"INPUT_{name.upper()}", "" if "${{" in default else default)
    assert load(Inputs).model_dump() == plain.model_dump()


def test_the_action_its_output_and_the_docs_have_the_same_outputs(github, act):
    assert set(ACTION["outputs"]) == set(act(green_run(github)).outputs) == documented("action.md", "Outputs")


def test_every_format_is_in_the_docs():
    for forms, heading in ((RUNNERS, "Test runners"), (TOOLS, "Errors and facts")):
        assert {form.__module__.rpartition(".")[2] for form in forms} == documented("formats.md", heading)


def test_the_image_pins_every_dependency():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = re.findall(r"^([\w-]+)==.*\n +--hash=", (ROOT / "requirements.txt").read_text(), re.M)
    assert {re.match(r"[\w-]+", each)[0] for each in wanted} <= set(pinned)


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def workflows_in_docs():
    blocks = (
        b for page in PAGES for b in re.findall(r"```yaml\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    )
    return [block for block in blocks if "runs-on" in block]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("workflow", workflows_in_docs())
def test_workflows_in_the_docs_pass_actionlint(workflow, tmp_path):
    if "\njobs:" not in workflow:  # A job to paste beside the reader's own.
        others = "".join(
            f"{job}: {{runs-on: ubuntu-latest, steps: [run: make]}}\n" for job in ("build", "test")
        )
        workflow = "on: pull_request\njobs:\n" + re.sub(r"(?m)^", "  ", others + workflow)
    # As a local action, its inputs and outputs are checked too.
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/ci.yml").write_text(workflow.replace("OWNER/ci-verdict@v1", "./"))
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(ROOT / name, tmp_path)
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
