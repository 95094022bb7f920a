"""Formatters and linters: pre-commit's hooks, yamllint, one finding for each tool, and its fix."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from bot.logs.line_scores import likeliest_reason
from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import LoggedError, Rank, ScanState, one_line, quote
from bot.logs.steps import ends_step
from bot.logs.tools.compilers import Compilers
from bot.model.log import Category, Finding

# The command that fixes the files given after it.
FIXES = {
    "clang-format": ("clang-format", "-i"),
    "clang-tidy": ("clang-tidy", "--fix"),
    "cmake-format": ("cmake-format", "-i"),
    "gersemi": ("gersemi", "-i"),
    "codespell": ("codespell", "--write-changes"),
    "typos": ("typos", "--write-changes"),
    "black": ("black",),
    "isort": ("isort",),
    "yapf": ("yapf", "-i"),
    "ruff format": ("ruff", "format"),
    "rustfmt": ("rustfmt",),
    "buildifier": ("buildifier",),
    "shfmt": ("shfmt", "-w"),
    "prettier": ("prettier", "--write"),
}
# Even the errors that fail these are labelled as warnings, and nothing follows to say so.
ONLY_WARN = ("cppcheck",)
DIFFERS = "The file differs from what is expected"

_HOOK_ID = "- hook id: "
_HOOK_ENDS = r".*\.{3}(?:\(.*\))?(?:Passed|Failed|Skipped)$|pre-commit hook\(s\) made|##\[|All changes made"
_HOOK_FILE = (
    r"\s*+(?:(?:Fixing|Formatting|reformatted|would reformat|-->) )?(?:\./)?"
    r"(?P<file>[\w.][\w./+-]*\.[A-Za-z]\w*+|[\w.][\w.+-]*+/[\w./+-]++)(?::(?P<line>\d{1,9})|:| \(|$)"
)
_HOOK_DETAIL = r"- (?:hook id|exit code|duration|files were modified)"
_YAML_PROBLEM = (
    r"(?:##\[warning\])? *+(?P<line>\d{1,9}):\d++ ++(?:(?:error|warning) ++|(?=\[))(?P<message>.+)"
)
_ENDS_WITH_LINTER = r"(?m)^(?:\S+Z )?(cppcheck|doxygen)\b.*\n(?:(?:\S+Z )?\n)?(?:\S+Z )?shell: "
_MAY_COMPILE = r"(?:cc|[cg]\+\+|clang[\w+-]*+|\.sh)\s"  # Outside a build tool, whose errors have targets.
_HOOK_LINES = 2_000
_MAX_HOOKS = 100
_QUOTED_ERRORS = 50


class _Hook(NamedTuple):
    id: str
    start: int
    end: int
    modified: bool

    @property
    def summary(self) -> str:
        return f"{self.id} modified files" if self.modified else f"{self.id} failed"


class PreCommit(Reader):
    """Each failed hook is one tool, whatever it printed."""

    name = "pre-commit"
    cues = (_HOOK_ID.encode(),)

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._hooks: list[_Hook] = []

    def read_line(self, line: Line) -> None:
        result = next(line.before(1), "")
        failed = line.text.startswith(_HOOK_ID) and result.endswith("Failed")
        if not failed or len(self._hooks) >= _MAX_HOOKS:
            return
        block = [line, *takewhile(_is_hooks_output, line.following(_HOOK_LINES))]
        modified = any(later.text == "- files were modified by this hook" for later in block[:4])
        hook = _Hook(one_line(line.text.removeprefix(_HOOK_ID)), line.offset, block[-1].end, modified)
        self._hooks.append(hook)
        output = [later for later in block if later.text and not re.match(_HOOK_DETAIL, later.text)]
        reason = None if modified else likeliest_reason([later.text for later in output])
        reason = reason or hook.summary
        for later in output:
            if found := re.match(_HOOK_FILE, later.text):
                # Under an arrow, the message is the line above.
                said = next(later.before(1), "") if "-->" in found[0] else later.text[found.end() :]
                number = int(found["line"]) if found["line"] else None
                self._add(later, said.lstrip(":0123456789 ") or reason, found["file"], number)
        self._add(line, reason, None, None, [result, *(later.text for later in block if later.text)])

    def _add(
        self, at: Line, message: str, file: str | None, line: int | None, excerpt: Iterable[str] = ()
    ) -> None:
        self.state.add_error(
            at, Category.OTHER, message, tool=self.name, file=file, line=line, excerpt=excerpt, lint=True
        )

    def finish(self, offset: int) -> None:
        """Gives each hook the errors in its output, and those that changed files the closing diff."""
        if not self._hooks:
            return
        step = self.state.steps[-1]
        kept = [error for error in step.errors if error.offset < self._hooks[0].start]
        after = [error for error in step.errors if error.offset >= self._hooks[-1].end]
        diff = [error for error in after if error.finding.message == DIFFERS]
        for hook in self._hooks:
            inside = [error for error in step.errors if hook.start <= error.offset < hook.end]
            # Rules and readers know a tool's output better than `_HOOK_FILE` does.
            known = [
                error for error in inside if error.finding.tool != self.name and not error.finding.generic
            ]
            errors = known or [error for error in inside if error.finding.tool == self.name]
            if hook.modified and not any(error.finding.file for error in errors):
                errors = [
                    replace(e, finding=replace(e.finding, message=hook.summary)) for e in diff
                ] or errors
            kept += (_of_hook(error, hook) for error in errors)
        step.errors = kept + [error for error in after if error.finding.message != DIFFERS]


def _is_hooks_output(line: Line) -> bool:
    return not (re.match(_HOOK_ENDS, line.text) or ends_step(line))


def _of_hook(error: LoggedError, hook: _Hook) -> LoggedError:
    finding = error.finding
    if finding.category is Category.INFRA:
        return error
    finding = replace(
        finding,
        category=Category.OTHER,
        tool=hook.id,
        files=(finding.file,) if finding.file else (),
        fix=("pre-commit", "run", "--all-files", hook.id) if hook.id[:1] != "-" else (),
    )
    return replace(
        error,
        offset=max(hook.start, min(error.offset, hook.end - 1)),
        finding=finding,
        rank=max(error.rank, Rank.ERROR),
    )


class YamlLint(Reader):
    """Prints a file's name, and its problems below. In a workflow they are a group of annotations."""

    name = "yamllint"
    cues = (b"  error  ", b"##[error]")

    def read_line(self, line: Line) -> None:
        if not (problem := re.match(_YAML_PROBLEM, line.text)) or self.state.overflows():
            return
        heading = next((text for text in line.before() if not re.match(_YAML_PROBLEM, text)), "")
        if file := re.fullmatch(r"(?:##\[group\])?(\S+\.ya?ml)", heading):
            self.state.add_error(
                line,
                Category.OTHER,
                problem["message"],
                tool=self.name,
                file=file[1],
                line=int(problem["line"]),
                excerpt=[file[1], line.text],
                lint=True,
            )


def named_by_script(errors: list[LoggedError], script: str) -> list[LoggedError]:
    """Some linters word their errors as a compiler does. Those are theirs if the script ends with one."""
    if not (last := re.search(_ENDS_WITH_LINTER, script)) or re.search(_MAY_COMPILE, script):
        return errors

    def renamed(finding: Finding) -> Finding:
        if finding.tool != Compilers.name or finding.target or not finding.file:
            return finding
        return replace(finding, category=Category.OTHER, tool=last[1], files=(finding.file,))

    return [replace(error, finding=renamed(error.finding)) for error in errors]


def one_for_each_linter(errors: Iterable[LoggedError]) -> list[LoggedError]:
    """A linter's first error stands for the rest, and ends where the last does."""
    by_tool: dict[str, list[LoggedError]] = defaultdict(list)
    for error in errors:
        by_tool[error.finding.tool].append(error)
    merged: list[LoggedError] = []
    for group in by_tool.values():
        if located := [error for error in group if error.finding.files]:
            merged.append(_merged(located, end=max(max(error.offset, error.end) for error in group)))
            merged += (e for e in group if not (e.finding.files or e.finding.generic or e.finding.fix))
        else:
            merged += group
    return merged


def _merged(errors: Sequence[LoggedError], end: int) -> LoggedError:
    first = max(errors, key=lambda error: (error.rank, bool(error.finding.line)))
    distinct: dict[object, Finding] = {}
    for finding in (error.finding for error in (first, *errors)):
        distinct.setdefault((finding.file, finding.line, finding.message), finding)
    # The excerpt shows each file before any file's second error.
    of_files: dict[str | None, Finding] = {}
    for finding in distinct.values():
        of_files.setdefault(finding.file, finding)
    shown = islice(dict.fromkeys(f.excerpt for f in (*of_files.values(), *distinct.values())), _QUOTED_ERRORS)
    finding = replace(
        first.finding,
        excerpt=quote("\n".join(shown).split("\n")),
        files=tuple(filter(None, of_files)),
        others=tuple(distinct.values())[1:],
    )
    return replace(first, finding=finding, end=end)


def fix_command(tool: str, files: Sequence[str]) -> tuple[str, ...]:
    """A file's name is never taken for an option."""
    if not (files and tool in FIXES):
        return ()
    return (*FIXES[tool], *(f"./{file}" if file[0] in "-@" else file for file in files))
