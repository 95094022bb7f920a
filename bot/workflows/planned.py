"""One job that a workflow file makes: its definition, with one combination of its matrix."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile
from typing import Any

from bot.model.run import Job, Status
from bot.text import clean
from bot.workflows.configure import configure_script
from bot.workflows.expansion import Combination, leaves
from bot.workflows.expressions import (
    Contexts,
    Partial,
    Unknown,
    fill_in,
    index,
    is_known,
    is_truthy,
    pieces_of,
    to_json,
    to_text,
)
from bot.workflows.templates import Template

_RUNS_AFTER_FAILURE = re.compile(r"\b(?:always|failure|cancelled)\(", re.IGNORECASE)
_READS_RESULTS = re.compile(
    r"\bneeds(?:\.[\w*-]++|\[[^\]]{1,100}\])\.result|\btojson\( *needs *\)", re.IGNORECASE
)
_ONLY_EXITS = re.compile(r"(?>(?:echo [^\n]*+\n)*)(?:exit 1|false)\s*")
_EVALUATED = ("if", "runs-on", "container", "continue-on-error", "with", "env")  # For each combination.
_UNKNOWN_TEXT = "${{ }}"
_INPUT_DEFAULTS = {"boolean": False, "number": 0.0, "string": ""}


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _flatten(value: Any) -> dict[str, str]:
    """The known leaves as GitHub prints them, under their keys joined by dots."""
    return {
        clean(".".join(path)): clean(to_text(leaf))
        for path, leaf in leaves(value)
        if path and not isinstance(leaf, Unknown)
    }


class Definition:
    """An entry under `jobs`."""

    def __init__(self, file: str, workflow: dict[str, Any], job_id: str) -> None:
        self.file = file
        self.workflow = workflow
        self.id = job_id
        self.body = mapping(workflow["jobs"][job_id])
        needs, steps = self.body.get("needs") or [], self.body.get("steps")
        self.needs = list(map(to_text, needs if isinstance(needs, list) else [needs]))
        self.steps = list(map(mapping, steps)) if isinstance(steps, list) else []
        # How much there is to evaluate for each combination.
        self.size = len(to_json([self.steps, *map(self.body.get, _EVALUATED), workflow.get("env")]))
        self.uses = to_text(self.body.get("uses"))
        self.runs_after_failure = bool(_RUNS_AFTER_FAILURE.search(to_text(self.body.get("if"))))

    @cached_property
    def is_gate(self) -> bool:
        if not self.needs or not self.runs_after_failure or "strategy" in self.body:
            return False
        work = to_json([self.steps, self.body.get("with"), self.body.get("env")])
        exits = [_ONLY_EXITS.fullmatch(to_text(step.get("run"))) for step in self.steps]
        return bool(_READS_RESULTS.search(work) or (exits and all(exits)))


class PlannedJob:
    def __init__(
        self, definition: Definition, strategy: Any, combination: Combination | None, contexts: Contexts
    ) -> None:
        self.definition = definition
        self.combination = combination
        self.values = combination and combination.values
        self.contexts = {**contexts, "matrix": self.values}
        self.fails_fast = combination is not None and mapping(strategy).get("fail-fast", True) is True

    def setting(self, key: str) -> Any:
        return fill_in(self.definition.body.get(key), self.contexts)

    @cached_property
    def continue_on_error(self) -> bool | None:
        value = self.setting("continue-on-error")
        return None if isinstance(value, Unknown) else value is True

    @cached_property
    def is_switched_off(self) -> bool:
        return self._runs(self.definition.body) is False

    def container(self, read_back: Mapping[str, str]) -> str | None:
        """`read_back` are generated matrix values, from the job's name."""
        container = self.setting("container")
        image = container.get("image") if isinstance(container, dict) else container
        if isinstance(image, Unknown):
            pieces = [p if isinstance(p, str) else read_back.get(p.key or "", p) for p in pieces_of(image)]
            image = None if any(isinstance(p, Unknown) for p in pieces) else "".join(map(str, pieces))
        return clean(image) if image and isinstance(image, str) else None

    @cached_property
    def passed_inputs(self) -> dict[str, Any]:
        return mapping(self.setting("with"))

    @cached_property
    def matrix(self) -> dict[str, str]:
        return _flatten(self.values)

    @cached_property
    def inputs(self) -> dict[str, str]:
        return _flatten(self.passed_inputs)

    @cached_property
    def size(self) -> int:
        """How much its values add to a report."""
        return sum(1 + len(key + text) // 10 for key, text in (self.matrix | self.inputs).items())

    def inputs_for(self, callee: dict[str, Any], logged: Mapping[str, str]) -> dict[str, Any]:
        """The `inputs` context of the workflow that it calls. A log's values stand in for unknown ones."""
        inputs = {}
        for name, declared in mapping(index(index(callee.get("on"), "workflow_call"), "inputs")).items():
            kind = to_text(index(declared, "type"))
            value = index(self.passed_inputs, name)
            if not any(name.lower() == passed.lower() for passed in self.passed_inputs):
                value = fill_in(mapping(declared).get("default", _INPUT_DEFAULTS.get(kind)), self.contexts)
            if isinstance(value, Unknown) and name in logged:
                typed = fill_in("${{ fromJSON(text) }}", {"text": logged[name]})
                value = logged[name] if kind == "string" else typed
            inputs[name] = to_text(value) if kind == "string" and not isinstance(value, Unknown) else value
        return inputs

    def values_in(self, logged: Mapping[str, str]) -> dict[str, str]:
        """Its generated matrix values, read back from the inputs that a called job's log prints."""
        values: dict[str, str] = {}
        for name, value in self.passed_inputs.items():
            if isinstance(value, Unknown) and logged.get(name):
                values |= Template(value).read(logged[name]) or {}
        return values

    @cached_property
    def configure(self) -> str | None:
        """None unless one step configures the build, with all that it uses known."""
        variables: dict[str, Any] = {}
        for level in (self.definition.workflow, self.definition.body):
            variables |= mapping(fill_in(level.get("env"), self.contexts))
        scripts = []
        for step in self.definition.steps:
            if "run" not in step or self._runs(step) is False:
                continue
            # An earlier step may have set any other variable.
            contexts = {**self.contexts, "env": Partial(variables, Unknown())}
            own = variables | mapping(fill_in(step.get("env"), contexts))
            script = fill_in(step["run"], {**contexts, "env": Partial(own, Unknown())})
            texts = {name: _marked(value) for name, value in own.items()}
            if found := configure_script(_marked(script), texts):
                scripts.append(found if self._runs(step) else _UNKNOWN_TEXT)
        return scripts[0] if len(scripts) == 1 and _UNKNOWN_TEXT not in scripts[0] else None

    def contradicts(self, job: Job, configure: str | None) -> bool:
        """Whether the job's runner labels, its steps or the configure step in its log are another's."""
        if job.labels and self._labels and self._labels != {label.lower() for label in job.labels}:
            return True
        if configure and self.configure and configure != self.configure:
            return True
        ran = {step.name.strip() for step in job.steps if step.status is not Status.SKIPPED}
        if ran and job.status is Status.PASSED:
            left_out = self._named_steps.keys() - ran
        else:  # After a failure, steps are skipped whatever their `if` says.
            before = list(takewhile(lambda step: step.status in (Status.PASSED, Status.SKIPPED), job.steps))
            left_out = {step.name.strip() for step in before} - ran if len(before) < len(job.steps) else set()
        return any(
            runs == {False} if name in ran else True in runs and name in left_out
            for name, runs in self._named_steps.items()
        )

    @cached_property
    def _labels(self) -> set[str]:
        """Empty where they are unknown."""
        runs_on = self.setting("runs-on")
        labels = index(runs_on, "labels") if isinstance(runs_on, dict) else runs_on
        return {to_text(label).lower() for _, label in leaves(labels)} - {""} if is_known(labels) else set()

    @cached_property
    def _named_steps(self) -> dict[str, set[bool | None]]:
        """For each name, whether the steps of that name run."""
        steps: dict[str, set[bool | None]] = {}
        for step in self.definition.steps:
            if (name := fill_in(step.get("name"), self.contexts)) and isinstance(name, str):
                steps.setdefault(name.strip(), set()).add(self._runs(step))
        return steps

    def _runs(self, entry: dict[str, Any]) -> bool | None:
        """Whether its `if` lets a step or job run. None if that is unknown."""
        condition = entry.get("if", True)
        if isinstance(condition, str):
            condition = fill_in(condition if "${{" in condition else f"${{{{{condition}}}}}", self.contexts)
        return None if isinstance(condition, Unknown) else is_truthy(condition)


def _marked(value: Any) -> str:
    """Its text, with `_UNKNOWN_TEXT` for each unknown piece."""
    return "".join(piece if isinstance(piece, str) else _UNKNOWN_TEXT for piece in pieces_of(value))
