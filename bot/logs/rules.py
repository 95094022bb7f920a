"""A rule recognises an error by one pattern. `rule_table` lists ours."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from msgspec import Struct

from bot.logs.lines import Line
from bot.logs.state import Rank, ScanState, quote
from bot.logs.steps import tail_before
from bot.logs.tools.network import last_download_error
from bot.logs.tools.places import Place, msbuild_project, own_place, places_in, quotes_source, unwrapped
from bot.model.log import Category

_LITERALS = re.compile(r"<<(.+?)>>")


class Rule(Struct, frozen=True, eq=False):
    """One kind of error.

    `pattern` is a regular expression that matches from the start of a line, after any prefix of an outer
    tool. It holds one `<<text|other text>>`: plain text, which the scanner searches for before it tries
    the rest. Its optional groups are `file`, `line`, `message` (else the whole line) and `detail`, which is
    added to the message.
    """

    tool: str
    category: Category
    pattern: str
    example: str
    rank: Rank = Rank.ERROR
    # How many further lines the pattern may match, each after a `\n`. Those that it does are quoted.
    lines_below: int = 0
    # The line is not this error if it holds a match of `unless`, or one of the three above it `unless_above`.
    unless: str | None = None
    unless_above: str | None = None
    # Whether two different faults could share the message: always, or if it holds a match of this.
    generic: bool | str = False
    # Finds `file` and `line` in the matched lines. The first that is the project's own is the error's.
    places: str | None = None
    # The tool downloads, so a network error just above is the real cause.
    downloads: bool = False
    # It counts only after an error of this tool, whose message then explains it.
    after: str | None = None
    # Put before a message that does not say what happened.
    meaning: str | None = None
    # A linter's or formatter's. All of one tool's errors in a step become one, which lists their files.
    lint: bool = False

    @property
    def literals(self) -> list[str]:
        return _LITERALS.split(self.pattern)[1].split("|")

    def compile(self) -> re.Pattern[str]:
        before, _, after = _LITERALS.split(self.pattern)
        return re.compile(f"{before}(?:{'|'.join(map(re.escape, self.literals))}){after}", re.MULTILINE)


def any_of(*phrases: str) -> str:
    """The plain text of a pattern, from a list."""
    return f"<<{'|'.join(phrases)}>>"


# A green log never pays for compiling a rule.
_COMPILED: dict[Rule, re.Pattern[str]] = {}


def apply_first(rules: Iterable[Rule], line: Line, state: ScanState) -> None:
    """Records the error of the first rule that matches the line."""
    if quotes_source(line.text):
        return
    text = unwrapped(line.text)
    for rule in rules:
        pattern = _COMPILED.get(rule) or _COMPILED.setdefault(rule, rule.compile())
        found = pattern.match("\n".join([text, *line.after(rule.lines_below)]))
        if found and not _is_excluded(rule, line, text, state):
            _record(rule, found, line, state)
            return


def _is_excluded(rule: Rule, line: Line, text: str, state: ScanState) -> bool:
    return bool(
        (rule.rank is Rank.FATAL and not line.marked)  # Only the runner can stop a job.
        or (rule.after and rule.after not in state.last_message)
        or (rule.unless and re.search(rule.unless, text))
        or (rule.unless_above and any(re.search(rule.unless_above, above) for above in line.before(3)))
    )


def _record(rule: Rule, found: re.Match[str], line: Line, state: ScanState) -> None:
    groups = found.groupdict()
    first, *below = found.string.split("\n")[: found[0].count("\n") + 1]
    meaning = state.last_message[rule.after] + ":" if rule.after else rule.meaning
    parts = [meaning, groups.get("message") or first, groups.get("detail")]
    message = re.sub(r"\s*\n[\s├└│─]*", " ", " ".join(filter(None, parts)))
    excerpt = [line.text, *below]
    if rule.downloads and any(
        error.finding.category is Category.INFRA for error in state.steps[-1].errors[-5:]
    ):
        return
    if rule.downloads and (network_error := last_download_error(line)):
        message, excerpt = f"{message} {network_error}", [network_error, line.text]
        state.add_error(line, Category.INFRA, message, tool=rule.tool, excerpt=excerpt, rank=Rank.HINT)
        return
    if rule.rank is Rank.FATAL:
        excerpt.insert(0, quote(tail_before(line)))
    place = Place(groups.get("file"), int(number) if (number := groups.get("line")) else None)
    if rule.places:
        place = own_place(chain([place], places_in(rule.places, [first, *below])), state.checkouts)
    project = msbuild_project(line.text)
    state.add_error(
        line,
        rule.category,
        message,
        tool=rule.tool,
        file=place.file,
        line=place.line,
        excerpt=excerpt,
        rank=rule.rank,
        generic=rule.generic if isinstance(rule.generic, bool) else bool(re.search(rule.generic, message)),
        target=project,
        builder=project and "msbuild",
        end=max((later.end for later in islice(line.following(), len(below))), default=0),
        by_rule=True,
        lint=rule.lint,
    )
