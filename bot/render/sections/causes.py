"""What broke, where, whether it is new, and what to do about it."""

from functools import partial

from msgspec.structs import replace

from bot.model.diagnosis import Failure, Novelty
from bot.model.log import Category, LogState
from bot.model.run import Status
from bot.render import wording
from bot.render.document import (
    Block,
    Bullets,
    Card,
    Code,
    CodeBlock,
    Heading,
    Line,
    Paragraph,
    Strong,
    bullets,
    join,
    link,
    sentence,
)
from bot.render.excerpt import excerpt
from bot.render.view import View
from bot.text import count

_JOBS_NAMED = 2
_TESTS_NAMED = 3
_LONGEST_PASSING_TEXT = 80  # A longer one does not parse at first reading.
_CAUSES_WITHOUT_INDEX = 5
_NO_LOG = {LogState.UNREAD: "Its log was not read.", LogState.UNAVAILABLE: "Its log is not available."}


def in_full(view: View) -> list[Block]:
    failures = view.report.diagnosis.failures
    index = [_in_a_line(view, failure) for failure in failures[: view.limits.items * 5]]
    if len(index) < len(failures):
        index.append([f"… and {len(failures) - len(index):,} more."])
    return [
        *bullets(index if len(failures) > _CAUSES_WITHOUT_INDEX else []),
        *(
            Card(partial(_card, view, number, failure), wording.is_urgent(failure))
            for number, failure in enumerate(failures, 1)
        ),
        *_consequences(view),
    ]


def in_short(view: View) -> list[Block]:
    """The first causes with their errors, the next in a line each, and a count of the rest."""
    failures, limits = view.report.diagnosis.failures, view.limits
    quoted, rest = failures[: limits.quoted_causes], failures[limits.quoted_causes :]
    blocks = [block for number, failure in enumerate(quoted, 1) for block in _quoted(view, number, failure)]
    lines = [_in_a_line(view, failure) for failure in rest[: limits.named_causes]]
    if unnamed := rest[limits.named_causes :]:
        jobs = {job for failure in unnamed for job in failure.jobs}
        lines.append([f"{count(len(unnamed), 'cause')} in {count(len(jobs), 'job')}: see the full report"])
    if rest:
        blocks += [Heading(4, [count(len(rest), "more cause")]), Bullets(lines)]
    return blocks + _consequences(view)


def _quoted(view: View, number: int, failure: Failure) -> list[Block]:
    wanted = failure if failure.blocking else replace(failure, rerun=None)  # It blocks nothing.
    commands: list[Line] = [
        [f"{verb}: ", Code(command)] for verb, command in _commands(view, wanted) if "\n" not in command
    ]
    actions = join([*_links(view, failure), *commands])
    return [*_error(view, number, failure), *([sentence(*actions)] if actions else [])]


def _card(view: View, number: int, failure: Failure) -> list[Block]:
    blocks = _error(view, number, failure)
    if links := _links(view, failure):
        blocks.append(Paragraph(links))
    blocks += _setup(view, failure)
    for verb, command in _commands(view, failure):
        blocks += [sentence(f"{verb}:"), CodeBlock(command, is_command=True)]
    if len(failure.tests) > _TESTS_NAMED:
        blocks += view.table(["Failed test"], failure.tests, lambda test: [Code(test)])
    if len(failure.jobs) > _JOBS_NAMED or (failure.condition and len(failure.jobs) > 1):
        blocks += view.job_table(
            ["Failed job", "Time"],
            failure.jobs,
            lambda result: [wording.duration(result.job.seconds)],
            numbers=1,
            noun="failed job",
        )
    return blocks


def _setup(view: View, failure: Failure) -> list[Block]:
    """The job's own commands are the author's text, so they are quoted apart from ours."""
    setup = failure.setup
    if not setup or not (setup.container or setup.configure or failure.reproduce):
        return []
    place: Line = [" in the container ", Code(setup.container)] if setup.container else []
    place += [" on ", *view.names(setup.runner)] if setup.runner else []
    blocks: list[Block] = [sentence(view.job_link(failure.jobs[0]), " ran", *place, ".")] if place else []
    if setup.configure:
        blocks += [
            sentence("Configure, as quoted from the job. Read it before you run it:"),
            CodeBlock(setup.configure),
        ]
        if "GITHUB_WORKSPACE" in setup.configure:
            blocks.append(sentence("Set ", Code("GITHUB_WORKSPACE"), " to your checkout first."))
        if failure.reproduce:
            blocks.append(sentence("Then go to the build folder."))
            blocks += [sentence("Build:"), CodeBlock(setup.build, is_command=True)] if setup.build else []
    return blocks


def _in_a_line(view: View, failure: Failure) -> Line:
    condition: Line = [failure.condition.text] if failure.condition else []
    jobs = link(count(len(failure.jobs), "job"), failure.job_url)
    return join([[*_novelty(view, failure), *_title(failure)], [jobs], condition, _history(view, failure)])


def _consequences(view: View) -> list[Block]:
    """Cancelled jobs are among the gaps."""
    gates = view.with_status(view.report.diagnosis.consequences, Status.FAILED)
    names = view.listed(gates, view.job_link, _JOBS_NAMED)
    return [sentence(*names, " failed only because other jobs did.")] if gates else []


def fixed(view: View) -> list[Block]:
    return bullets(fixed_lines(view))


def fixed_lines(view: View) -> list[Line]:
    def describe(failure: Failure) -> Line:
        where = f" {wording.where(failure.condition)} {failure.condition.text}" if failure.condition else ""
        title = link(str(failure.title), failure.job_url)
        return ["✅ Fixed: ", title, f"{where} ({count(len(failure.jobs), 'job')})"]

    failures = view.report.diagnosis.fixed
    lines = [describe(failure) for failure in failures[: view.limits.items]]
    if len(failures) > len(lines):
        lines[-1].append(f", and {len(failures) - len(lines):,} more")
    return lines


def _error(view: View, number: int, failure: Failure) -> list[Block]:
    numeral = f"{number}. " if len(view.report.diagnosis.failures) > 1 else ""
    jobs = f" · {count(len(failure.jobs), 'job')}" if len(failure.jobs) > 1 else ""
    blocks: list[Block] = [Heading(4, [numeral, *_novelty(view, failure), *_title(failure), jobs])]
    facts: list[Line] = [[fact] for fact in _facts(view, failure)]
    if history := _history(view, failure):
        facts.insert(0, [*history, "."])
    if about := join([_where(view, failure), _tests(view, failure), _places(view, failure), *facts], " "):
        blocks.append(sentence(*about))
    quoted = excerpt(failure.finding, view.limits.excerpt_lines)
    if quoted not in str(failure.title) and not _missing_log(view, failure):
        blocks.append(CodeBlock(quoted))
    return blocks


def _novelty(view: View, failure: Failure) -> Line:
    known = failure.novelty is not Novelty.UNKNOWN or failure.is_known_flake
    return [f"{wording.novelty_label(view.report, failure)}: "] if known else []


def _title(failure: Failure) -> Line:
    """The title, with its message or test as code and its place as a link to the source."""
    title, place = failure.title, wording.place(failure.finding)
    if title.is_place:
        return [title.before, link(Code(title.subject), failure.source_url), title.after]
    line: Line = [title.before, Code(title.subject), title.after] if title.subject else [str(title)]
    return [*line, " at ", link(Code(place), failure.source_url)] if place else line


def _where(view: View, failure: Failure) -> Line:
    verb = "Failed" if failure.novelty is Novelty.FLAKY else "Fails"
    condition = failure.condition
    if len(view.report.jobs) == 1 and failure.jobs == (view.report.jobs[0].job.id,):
        return []
    if not condition:
        return [f"{verb} in ", *view.listed(failure.jobs, view.job_link, _JOBS_NAMED), "."]
    line: Line = [f"{verb} {wording.where(condition)} ", Strong(condition.text)]
    evidence = [f"{condition.cancelled:,} more cancelled too early to tell"] if condition.cancelled else []
    if len(failure.jobs) == 1:
        line += [", in ", view.job_link(failure.jobs[0])]
    else:
        evidence.insert(0, f"{condition.failing:,} of {count(condition.matching, 'job')}")
    line.append(f" ({'; '.join(evidence)})." if evidence else ".")
    opening = " Passes on " if condition.others_pass else " Absent on "
    passing = condition.passing_text
    return [*line, opening, passing, "."] if passing and len(passing) <= _LONGEST_PASSING_TEXT else line


def _history(view: View, failure: Failure) -> Line:
    """What the base branch's earlier runs show, with a link to one that has the error."""
    history, branch = failure.history, wording.base_name(view.report)
    if not history or not history.failures:
        return []
    newest, oldest = (history.urls[0], history.urls[-1]) if history.urls else (None, None)
    if history.since:
        repository = view.report.run.repository_url
        commit = link(Code(history.since[:7]), repository and f"{repository}/commit/{history.since}")
        return [
            f"Failing on {branch} since ",
            commit,
            " (",
            link(count(history.failures, "run"), oldest),
            ")",
        ]
    if failure.novelty is Novelty.NEW or history.runs < 2:  # The novelty says all that is known.
        return []
    rate = f"{history.failures:,} of the last {count(history.runs, 'run')}"
    return ["Seen in ", link(rate, newest), f" on {branch}"]


def _tests(view: View, failure: Failure) -> Line:
    if all(test in str(failure.title) for test in failure.tests):
        return []
    return ["Tests: " if len(failure.tests) > 1 else "Test: ", *view.names(failure.tests, _TESTS_NAMED), "."]


def _places(view: View, failure: Failure) -> Line:
    if failure.template:
        error, origin = failure.template
        return ["The error is at ", Code(error), ", in a template instantiated at ", Code(origin), "."]
    files = failure.finding.files
    return ["Files: ", *view.names(files), "."] if len(files) > 1 else []


def _facts(view: View, failure: Failure) -> list[str]:
    facts = []
    if cancelled := view.with_status(failure.jobs, Status.CANCELLED):
        facts.append(f"{count(len(cancelled), 'job')} printed it before being cancelled.")
    if failure.more_errors:
        facts.append(f"Grouped with {count(failure.more_errors, 'more error')}.")
    if failure.machine:
        facts.append(f"Seen on one machine only, {failure.machine}, which failed most of its jobs.")
    if failure.touched:
        facts.append("This pull request changed the file.")
    if missing := _missing_log(view, failure):
        facts.append(missing)
    is_first = failure is view.report.diagnosis.failures[0]
    if wording.is_unexplained(failure) and (view.report.base or is_first):  # "No base" is said once.
        facts.append(f"{wording.novelty_label(view.report, failure)}.")
    if not failure.blocking:
        is_flaky = failure.novelty is Novelty.FLAKY
        facts.append("It passed on a retry." if is_flaky else "It does not fail the run.")
    return facts


def _missing_log(view: View, failure: Failure) -> str | None:
    """Why there is no error to quote."""
    finding = failure.finding
    if finding.category is not Category.OTHER or not finding.generic or finding.excerpt:
        return None
    return _NO_LOG.get(view.job(failure.jobs[0]).log.state)


def _links(view: View, failure: Failure) -> list[Line]:
    links: list[Line] = []
    if failure.job_url:
        label = "Quickest failing job" if len(failure.jobs) > 1 else "Log"
        seconds = view.job(failure.jobs[0]).job.seconds
        time = "" if seconds is None else f", {wording.duration(seconds)}"
        links.append([link(label + time, failure.job_url, is_pointer=True)])
    if failure.base_job_url and failure.novelty is Novelty.ON_BASE:
        label = f"Same failure on {wording.base_name(view.report)}"
        links.append([link(label, failure.base_job_url, is_pointer=True)])
    return links


def _commands(view: View, failure: Failure) -> list[tuple[str, str]]:
    """Half a command is worse than none, so one that does not fit is left out."""
    commands = [("Fix", failure.fix), ("Reproduce", failure.reproduce), ("Re-run", failure.rerun)]
    return [(verb, text) for verb, text in commands if text and len(text) <= view.limits.characters]
