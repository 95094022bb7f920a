"""Finds each listed job in the run's workflow files, by its name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from bot.model.run import Job, Run, Status
from bot.model.spec import JobSpec
from bot.text import MASK, clean_line, count, shorten
from bot.workflows.document import WorkflowError, parse_workflow
from bot.workflows.expansion import Combination, comparisons, expand, leaves, names_of, unexpanded_names
from bot.workflows.expressions import Partial, Unknown, fill_in, is_known, to_json, to_text
from bot.workflows.planned import Definition, PlannedJob, mapping
from bot.workflows.templates import Template

T = TypeVar("T")

_SEPARATOR = " / "  # Between the names of a caller and of the job that it calls.
_MOST_SEPARATORS = 20
# A limit for one run, in values compared or characters evaluated. A matrix of 256 jobs takes a few percent.
_MOST_WORK = 3_000_000
_WORK_FOR_A_JOB = 100
_EVENTS_WITH_INPUTS = (None, "workflow_dispatch", "workflow_call")


class _Link(Struct, frozen=True):
    """One part of a job's name, and what it tells."""

    planned: PlannedJob
    read_back: dict[str, str] = {}  # Generated matrix values.


_Chain = tuple[_Link, ...]  # From the outermost caller to the job itself.


class _Names:
    """The jobs of one file, for one set of inputs."""

    def __init__(self) -> None:
        self.exact: dict[str, dict[PlannedJob, None]] = defaultdict(dict)  # An ordered set for each name.
        self.unexpanded: dict[str, list[PlannedJob]] = defaultdict(list)  # As skipped jobs are listed.
        self.templates: list[tuple[Template, PlannedJob]] = []  # Names that hold an unknown value.


class Workflow:
    """A run's workflow file, and those that it calls. A file that cannot be used leaves a notice."""

    def __init__(self, run: Run) -> None:
        self._files = run.workflow_files
        self._root = _file_name(run.workflow_path or "") or next(iter(self._files), "")
        self._problems: dict[str, str] = {}
        self._work = 0
        self._called: dict[tuple[PlannedJob, tuple[tuple[str, str], ...]], _Names | None] = {}
        owner = run.repository and run.repository.partition("/")[0]
        github = {"event_name": run.event, "repository": run.repository, "repository_owner": owner}
        self._github = Partial({key: value for key, value in github.items() if value}, Unknown())
        inputs: Any = Unknown() if run.event in _EVENTS_WITH_INPUTS else {}
        document = self._read(self._root) if self._files else None
        self._names = self._expand(self._root, document, inputs) if document else None

    @property
    def notices(self) -> list[str]:
        files = defaultdict(list)
        for name, problem in self._problems.items():
            files[problem].append(shorten(clean_line(name), 100))
        return [
            f"The workflow file {first} {problem}, so its jobs are known only by their names."
            + (f" The same goes for {count(len(others), 'other file')}." if others else "")
            for problem, (first, *others) in files.items()
        ]

    def spec(self, job: Job, inputs: Mapping[str, str] = {}, configure: str | None = None) -> JobSpec | None:
        """`inputs` and `configure` are from its log. None if it could be any of several jobs of the file."""
        parts = job.name.split(_SEPARATOR, _MOST_SEPARATORS)
        logged = {name: value for name, value in inputs.items() if MASK not in value}
        try:
            chains = list(self._chains(self._names, parts, logged)) if self._names else []
            if len(chains) > 1:
                self._spend(sum(len(chain[-1].planned.definition.steps) for chain in chains))
                fitting = [chain for chain in chains if not chain[-1].planned.contradicts(job, configure)]
                chains = fitting or chains
            self._spend(sum(link.planned.size for chain in chains for link in chain))
            return _shared([_spec(chain, job) for chain in chains])
        except (WorkflowError, RecursionError) as error:
            self._problems[self._root], self._names = _problem(error), None
            return None

    def _chains(self, names: _Names, parts: list[str], logged: Mapping[str, str]) -> Iterator[_Chain]:
        """Every way to read the name. Those that need no template come before those that do."""
        splits = [(_SEPARATOR.join(parts[:end]), parts[end:]) for end in range(1, len(parts) + 1)]
        exact = [(_Link(job), rest) for name, rest in splits for job in names.exact.get(_trimmed(name), ())]
        skipped = [(_Link(job), list[str]()) for job in names.unexpanded.get(_trimmed(splits[-1][0]), ())]
        if chains := self._follow(exact, logged) or self._follow(skipped, logged):
            yield from chains
            return
        self._spend(len(splits) * len(names.templates))
        found: dict[bool, list[tuple[_Link, list[str]]]] = {False: [], True: []}
        for template, job in names.templates:
            for name, rest in splits:
                if (values := template.read(name)) is not None:
                    found[template.is_bare].append((_Link(job, values), rest))
        with_text, bare = (self._follow(found[is_bare], logged) for is_bare in (False, True))
        if with_text and bare:  # A template with text is the likelier, but its values are not certain.
            with_text = [tuple(_Link(link.planned) for link in chain) for chain in with_text]
        yield from with_text or bare

    def _follow(self, links: Sequence[tuple[_Link, list[str]]], logged: Mapping[str, str]) -> list[_Chain]:
        """Reads the rest of each name in the file that its first part calls."""
        self._spend(10 * len(links))
        chains: list[_Chain] = []
        for link, rest in links:
            if not rest:
                if not link.planned.definition.uses or not isinstance(link.planned.values, Unknown):
                    chains.append((link,))
            elif link.planned.definition.uses:
                # A log prints the inputs of the innermost call only.
                own = logged if len(rest) == 1 else {}
                caller = _Link(link.planned, link.read_back | link.planned.values_in(own))
                names = self._callee(link.planned, own)
                inner = list(self._chains(names, rest, logged)) if names else [()]
                chains += [(caller, *chain) for chain in inner]
        return chains

    def _callee(self, caller: PlannedJob, logged: Mapping[str, str]) -> _Names | None:
        key = caller, () if is_known(caller.passed_inputs) else tuple(logged.items())
        if key not in self._called:
            name = self._called_file(caller.definition)
            document = self._read(name)
            inputs = document and caller.inputs_for(document, logged)
            self._called[key] = self._expand(name, document, inputs) if document else None
        return self._called[key]

    def _called_file(self, caller: Definition) -> str:
        """A file is kept under its name, or as `owner/repository/name` where another has that name."""
        local = caller.uses.startswith("./")
        repository = caller.file.rpartition("/")[0] if local else "/".join(caller.uses.split("/")[:2])
        name = _file_name(caller.uses)
        qualified = f"{repository}/{name}"
        is_taken = not local and name in (self._root, caller.file)
        return qualified if qualified in self._files or is_taken else name

    def _read(self, name: str) -> dict[str, Any] | None:
        try:
            if name not in self._files:
                raise WorkflowError("could not be read")
            return None if name in self._problems else parse_workflow(self._files[name])
        except WorkflowError as error:
            self._problems[name] = str(error)
            return None

    def _expand(self, file: str, document: dict[str, Any], inputs: Any) -> _Names | None:
        names, contexts = _Names(), {"github": self._github, "inputs": inputs}
        try:
            for job_id in document["jobs"]:
                self._add(names, Definition(file, document, job_id), contexts)
        except (WorkflowError, RecursionError) as error:
            self._problems[file] = _problem(error)
            return None
        return names

    def _add(self, names: _Names, definition: Definition, contexts: dict[str, Any]) -> None:
        template = definition.body.get("name")
        strategy = fill_in(definition.body.get("strategy"), contexts)
        matrix = strategy if isinstance(strategy, Unknown) else mapping(strategy).get("matrix")
        self._spend(comparisons(matrix))
        combinations: Sequence[Combination | None] = [None] if matrix is None else expand(matrix)
        self._spend(len(combinations) * (_WORK_FOR_A_JOB + len(to_text(template)) + definition.size // 20))
        for combination in combinations:
            planned = PlannedJob(definition, strategy, combination, contexts)
            for name in names_of(definition.id, template, combination, planned.contexts):
                if isinstance(name, Unknown):
                    names.templates.append((Template(name), planned))
                else:
                    self._spend(len(name) // 10)
                    names.exact[_trimmed(name)][planned] = None
        unknown = None if matrix is None else Combination(Partial({}, Unknown()), None)
        skipped = PlannedJob(definition, strategy, unknown, contexts)
        for text in set(map(_trimmed, unexpanded_names(definition.id, template))):
            names.unexpanded[text].append(skipped)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise WorkflowError("is too large to expand")


def _file_name(path: str) -> str:
    """`ci.yml` of `owner/repository/.github/workflows/ci.yml@refs/heads/main`."""
    return path.partition("@")[0].rpartition("/")[2]


def _problem(error: Exception) -> str:
    """Aliases and `fromJSON` can nest values deeper than the YAML itself does."""
    return str(error) if isinstance(error, WorkflowError) else "is nested too deeply"


def _trimmed(name: str) -> str:
    """GitHub may or may not trim names, so spaces do not count when they are compared."""
    return " ".join(name.split())


def _spec(chain: _Chain, job: Job) -> JobSpec:
    jobs = [link.planned for link in chain]
    first, last = jobs[0], jobs[-1]
    ids = [clean_line(planned.definition.id) for planned in jobs]
    keys = ["/".join(ids[: depth + 1]) for depth in range(len(ids))]
    matrix: dict[str, str] = {}
    for link in reversed(chain):
        matrix = link.read_back | link.planned.matrix | matrix
    # The file that a last caller calls could not be read, and may hold a matrix or `continue-on-error`.
    is_whole = not last.definition.uses
    return JobSpec(
        key=keys[-1],
        definition=clean_line(f"{last.definition.file}/{ids[-1]}"),
        matrix=matrix,
        complete=is_whole and all(is_known(planned.values) for planned in jobs),
        inputs={name: text for planned in jobs for name, text in planned.inputs.items()},
        include=_include_entry(first.values),
        needs=tuple(
            "/".join([*ids[:depth], clean_line(need)])
            for depth, planned in enumerate(jobs)
            for need in planned.definition.needs
        ),
        is_switched_off=any(planned.is_switched_off for planned in jobs),
        runs_after_failure=any(planned.definition.runs_after_failure for planned in jobs),
        is_gate=any(planned.definition.is_gate for planned in jobs),
        continue_on_error=last.continue_on_error if is_whole else None,
        fail_fast=tuple(key for key, planned in zip(keys, jobs, strict=True) if planned.fails_fast),
        container=last.container(chain[-1].read_back),
        configure=last.configure if job.status in (Status.FAILED, Status.CANCELLED) else None,
    )


def _include_entry(values: Any) -> str | None:
    """JSON cannot hold an infinite number, which is how YAML reads an unquoted hash such as 123e4567."""
    is_finite = all(isfinite(leaf) for _, leaf in leaves(values) if isinstance(leaf, float))
    return clean_line(to_json(values)) if values and is_known(values) and is_finite else None


def _shared(specs: Sequence[JobSpec]) -> JobSpec | None:
    """What holds whichever of them the job is."""
    if len({spec.key for spec in specs}) != 1:
        return None
    first = specs[0]

    def same(values: list[T]) -> T | None:
        return values[0] if values.count(values[0]) == len(values) else None

    def common(dicts: list[dict[str, str]]) -> dict[str, str]:
        return {key: value for key, value in dicts[0].items() if all(d.get(key) == value for d in dicts)}

    return replace(
        first,
        matrix=common([spec.matrix for spec in specs]),
        complete=all(spec.complete and spec.matrix == first.matrix for spec in specs),
        inputs=common([spec.inputs for spec in specs]),
        include=same([spec.include for spec in specs]),
        continue_on_error=same([spec.continue_on_error for spec in specs]),
        container=same([spec.container for spec in specs]),
        configure=same([spec.configure for spec in specs]),
    )
