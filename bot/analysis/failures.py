"""Turns a root cause into what the reader gets: a title, links and commands."""

import shlex
from collections.abc import Sequence
from math import inf
from urllib.parse import quote

from msgspec.structs import replace

from bot.analysis.causes.folding import ErrorGroup, gravity
from bot.analysis.causes.meaning import MISSING, meaning_of
from bot.analysis.causes.merging import family
from bot.analysis.novelty import Occurrence
from bot.model.diagnosis import Failure, Novelty, Setup, Title
from bot.model.framework import Symptom
from bot.model.log import Category, Finding
from bot.model.paths import is_in_repository, same_file
from bot.model.result import JobResult
from bot.model.run import Job, PullRequest, Run, Status
from bot.text import MASK, count, shorten
from bot.workflows.configure import build_all_command

_LONGEST_TITLE = 160
_LONGEST_NAME = 500
_VERBS = {Symptom.TIMED_OUT: "times out", Symptom.CRASHED: "crashes"}
_NOUNS = {
    Category.COMPILE: "Compile error",
    Category.LINK: "Link error",
    Category.CONFIGURE: "Configuration error",
    Category.TEST: "Test failure",
    Category.TIMEOUT: "Timeout",
    Category.INFRA: "Infrastructure failure",
}


def describe(cause: ErrorGroup, pull: PullRequest | None = None) -> Failure:
    """The parts of a failure that need no look at the other jobs."""
    ordered = sorted(cause.occurrences, key=_quickest_first)
    quickest = ordered[0]
    # Of one mistake's several places, the author wants the one that is new and in the change.
    shown = min(ordered, key=lambda o: (gravity(o.novelty), not _is_changed(o.finding.file, pull)))
    same_place = (shown.finding.line, shown.finding.test) == (quickest.finding.line, quickest.finding.test)
    finding = (
        quickest.finding
        if same_place and same_file(shown.finding.file, quickest.finding.file)
        else shown.finding
    )
    findings = [o.finding for error in (cause, *cause.folded) for o in error.occurrences]
    tests = tuple(dict.fromkeys(filter(None, (finding.test for finding in findings))))
    # One job's log may show where the repository starts while another's does not.
    paths = (o.finding.file for o in (shown, *ordered) if _file_name(o.finding) == _file_name(finding))
    file = next((path for path in paths if path and is_in_repository(path)), None)
    file = file or _among_changed(finding.file, pull)
    if file and file != finding.file:
        finding = replace(finding, file=file)
    template = None
    if finding.origins:
        finding, template = _at_changed_line(finding, ordered, pull)
        file = finding.file if is_in_repository(finding.file or "/") else None
    base = next((o.base for o in ordered if o.base), None) if cause.novelty is Novelty.ON_BASE else None
    return Failure(
        title=_shortened(_title(finding, quickest, tests, findings)),
        finding=finding,
        jobs=tuple(dict.fromkeys(occurrence.result.job.id for occurrence in ordered)),
        novelty=cause.novelty,
        tests=tests,
        blocking=cause.blocking,
        source_url=_source_url(quickest.run, file, finding.line),
        job_url=_step_url(quickest.result.job),
        base_job_url=_step_url(base.job) if base else None,
        touched=file in pull.changed_files if file and pull and pull.changed_files is not None else None,
        setup=None if finding.category is Category.INFRA else _setup(quickest.result, finding),
        reproduce=None if finding.category is Category.INFRA else reproduce_command(finding),
        more_errors=len(cause.folded) + _other_places(cause),
        fix=shlex.join(finding.fix) if finding.fix and all(map(_is_whole, finding.fix)) else None,
        template=template,
    )


def _at_changed_line(
    finding: Finding, occurrences: Sequence[Occurrence], pull: PullRequest | None
) -> tuple[Finding, tuple[str, str]]:
    """A template's error moves to a line that instantiated it, if the change comes closer to that one."""

    def closeness(place: tuple[str, int]) -> int:
        """2 for a changed line, 1 for a changed file."""
        return _is_changed(place[0], pull) + bool(pull and pull.adds_line(*place))

    closest = max(dict.fromkeys(origin for o in occurrences for origin in o.finding.origins), key=closeness)
    file, line = closest if closeness(closest) else finding.origins[-1]
    places = f"{finding.file}:{finding.line}", f"{file}:{line}"
    moves = closeness(closest) > closeness((finding.file or "", finding.line or 0))
    return (replace(finding, file=file, line=line) if moves else finding), places


def _setup(result: JobResult, finding: Finding) -> Setup | None:
    """The log comes first, since it has the variables that earlier steps set."""
    spec, labels = result.spec, result.job.labels
    container, configure = spec.container if spec else None, result.log.configure
    configure = configure or (spec.configure if spec else None)
    build = build_all_command(configure) if configure and finding.test else None
    return Setup(container, labels, configure, build) if container or labels or configure else None


def _file_name(finding: Finding) -> str:
    return (finding.file or "").rpartition("/")[2]


def _is_changed(path: str | None, pull: PullRequest | None) -> bool:
    return bool(pull and pull.changed_files and path in pull.changed_files)


def _other_places(cause: ErrorGroup) -> int:
    """How many more places one missing name was reported at."""
    errors = (o.finding for o in cause.occurrences if o.finding.category is Category.COMPILE)
    places = {(_file_name(e), e.line) for e in errors if meaning_of(e.message).kind in MISSING}
    return max(len(places) - 1, 0)


def _among_changed(path: str | None, pull: PullRequest | None) -> str | None:
    """Where the log does not tell where the checkout is, a changed file can."""
    changed = pull.changed_files if pull and path else None
    return max((file for file in changed or () if same_file(file, path)), key=len, default=None)


def _quickest_first(occurrence: Occurrence) -> tuple[float, int]:
    """Within one job, a new case of a test comes before an old one."""
    seconds = occurrence.result.job.seconds
    return inf if seconds is None else seconds, gravity(occurrence.novelty)


def _title(
    finding: Finding, occurrence: Occurrence, tests: Sequence[str], findings: Sequence[Finding]
) -> Title:
    if finding.category is Category.TEST and tests:
        if len(tests) == 1:
            inner = finding.case and finding.case not in tests[0] and len({f.case for f in findings}) == 1
            verb = _VERBS.get(finding.symptom, "fails")
            return Title("Test ", tests[0], f" {verb}" + (f" in {finding.case}" if inner else ""))
        first = family(finding)[:1]
        if first and all(family(other)[:1] == first for other in findings):
            return Title(f"{count(len(tests), 'case')} of ", first[0], " fail")
        return Title(f"{count(len(tests), 'test')} fail, such as ", finding.test or tests[0])
    noun = _NOUNS.get(finding.category, "Error")
    if finding.category is Category.TIMEOUT and finding.test:
        return Title(f"{noun} while ", finding.test, " was running")
    if finding.guess:
        return Title("Error: ", finding.message)
    if finding.file and finding.category not in (Category.LINK, Category.INFRA):
        place = finding.file + (f":{finding.line}" if finding.line else "")
        if finding.files:
            more = f" and {count(len(finding.files) - 1, 'more file')}" if finding.files[1:] else ""
            return Title(f"{finding.tool} fails in ", place, more, is_place=True)
        return Title(f"{noun} in ", place, is_place=True)
    if finding.generic and finding.category is Category.OTHER:
        steps = occurrence.result.stopped_steps
        what = f"Step “{steps[0]}”" if steps else occurrence.result.job.name
        return Title(f"{what} failed")
    return Title(f"{noun}: ", finding.message)


def _shortened(title: Title) -> Title:
    """The subject gives way first, so that the verb stays."""
    before, after = (
        shorten(part, _LONGEST_TITLE // (3 if title.subject else 1)) for part in (title.before, title.after)
    )
    return Title(before, shorten(title.subject, _LONGEST_TITLE - len(before + after)), after, title.is_place)


def reproduce_command(finding: Finding) -> str | None:
    """To be run in the build folder."""
    words = finding.command
    names = [name for name in (finding.test, finding.case, finding.target) if name]
    return shlex.join(words) if words and all(map(_is_whole, names)) else None


def _is_whole(name: str) -> bool:
    """A name that was masked or cut is not the one that the tool knows."""
    return len(name) <= _LONGEST_NAME and name.isprintable() and MASK not in name and name[-1] != "…"


def rerun_command(run: Run, job: int | None = None) -> str | None:
    """For the run's failed jobs, or for one job."""
    if run.id is None:
        return None
    which = ["--job", str(job)] if job else [str(run.id), "--failed"]
    repository = [f"--repo={run.repository}"] if run.repository else []
    return shlex.join(["gh", "run", "rerun", *which, *repository])


def _source_url(run: Run, file: str | None, line: int | None) -> str | None:
    if not (file and run.repository_url and run.head_sha):
        return None
    return f"{run.repository_url}/blob/{quote(run.head_sha)}/{quote(file)}" + (f"#L{line}" if line else "")


def _step_url(job: Job) -> str | None:
    step = next((step for step in job.steps if step.status in (Status.FAILED, Status.CANCELLED)), None)
    return f"{job.url}#step:{step.number}:1" if job.url and step else job.url
