import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from bot.matrix import infer_axes
from bot.matrix.vocabulary import ALWAYS_KEPT, WORDS
from bot.model.axes import MAIN_AXES, value_label
from bot.sources.pages import read_page
from tests.support import SHARED, needs_shared


def labelled_workflows():
    """The labels by workflow and name, and the names that are marked as read wrongly."""
    workflows, misread = {}, set()
    for line in Path(__file__).with_name("names.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            siblings = workflows[line.strip("[]")] = {}
        elif line and not line.startswith("#"):
            name, _, labels = line.removeprefix("! ").partition(" =>")
            if line.startswith("! "):
                misread.add(name)
            siblings[name] = dict(pair for label in labels.split() for pair in axes_of(label) if pair[1])
    return workflows, misread


def axes_of(label):
    if "=" in label:
        return [label.split("=")]
    return zip(("compiler", "compiler_version"), label.split(":"), strict=True)


def main_axes(names):
    inferred = zip(names, infer_axes(list(names)), strict=True)
    return {name: {axis: axes[axis] for axis in MAIN_AXES & axes.keys()} for name, axes in inferred}


WORKFLOWS, MISREAD = labelled_workflows()


@pytest.mark.parametrize("labels", WORKFLOWS.values(), ids=WORKFLOWS)
def test_names_from_public_workflows(labels):
    wrong = {name: axes for name, axes in main_axes(labels).items() if axes != labels[name]}
    assert wrong.keys() == MISREAD & labels.keys(), wrong


def precision_and_recall(runs, labels):
    found = {(name, *pair) for run in runs for name, axes in main_axes(run).items() for pair in axes.items()}
    wanted = {(name, *pair) for name, axes in labels.items() for pair in axes.items()}
    return len(found & wanted) / len(found), len(found & wanted) / len(wanted)


@pytest.mark.parametrize("size", [1, 10_000], ids=["each alone", "all as one run"])
def test_names_need_little_from_their_own_workflow(size):
    labels = {name: axes for workflow in WORKFLOWS.values() for name, axes in workflow.items()}
    names = list(labels)
    precision, recall = precision_and_recall(
        (names[i : i + size] for i in range(0, len(names), size)), labels
    )
    assert precision >= 0.98
    assert recall >= 0.98


@needs_shared
def test_reference_names():
    workflows = defaultdict(dict)
    for row in map(json.loads, (SHARED / "public/job-names.jsonl").read_text().splitlines()):
        workflows[row["project"], row["workflow"]][row["name"]] = row["axes"]
    assert workflows
    for labels in workflows.values():
        assert main_axes(labels) == labels


@needs_shared
def test_the_real_usage_page():
    run = read_page((SHARED / "samples/actions-usage-page-462-jobs.txt").read_text()).run
    jobs = infer_axes([job.name for job in run.jobs])
    builds = [axes for axes in jobs if axes.get("stage") == "build"]
    assert Counter(axes.get("stage") for axes in jobs) == {"build": 230, "test": 230, None: 2}
    assert Counter(axes["project"] for axes in builds) == {"cub": 61, "thrust": 61, "libcudacxx": 108}
    assert Counter(axes["“nvrtc”"] for axes in builds) == {"unset": 183, "nvrtc": 47}
    assert len({frozenset(axes.items()) for axes in builds}) == 230
    assert {frozenset(axes) for axes in jobs if axes.get("stage") == "test"} == {
        frozenset({"project", "stage", "cuda", "arch", "compiler", "“nvrtc”"})
    }


def test_no_axis_or_value_is_an_invented_word():
    """Each is one of our axes, or is spelt as in the names."""
    ours = ALWAYS_KEPT | {word.axis for word in WORDS.values()} | {"os_version", "gpu_arch", "xcode"}
    for labels in WORKFLOWS.values():
        written = re.sub(r"[\W_]", "", " ".join(labels).lower())
        for axes in infer_axes(list(labels)):
            for axis in axes.keys() - ours:
                words = re.findall(r"[a-z]{3,}", value_label(axis, axes[axis]).removesuffix(" unset"))
                assert all(word in written or word in WORDS for word in words), (axis, axes[axis])
