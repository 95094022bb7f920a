"""The action's inputs, the same as the command's flags, and what the runner tells us."""

import re
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import UserError
from bot.logs.user_patterns import ErrorPatterns, user_patterns
from bot.text import keep_secret, shorten


def _lines(value: str | list[str] | tuple[str, ...]) -> list[str]:
    text = value if isinstance(value, str) else "\n".join(value)
    return [line.strip() for line in text.splitlines() if line.strip()]


def _patterns(value: Any) -> list[re.Pattern[str]]:
    patterns = []
    for line in _lines(value):
        try:
            patterns.append(re.compile(line))
        except re.error as error:
            raise ValueError(f"{line!r} is not a regular expression ({error})") from None
        if not patterns[-1].groupindex:
            raise ValueError(f"{line!r} has no named group; write one as (?P<axis>...)")
    return patterns


def _error_patterns(value: Any) -> ErrorPatterns:
    lines = tuple(_lines(value))
    user_patterns(lines)  # Refuses what it cannot compile.
    return lines


def _prices(value: Any) -> dict[str, float]:
    prices = {}
    for line in _lines(value):
        if not (price := re.fullmatch(r"(.*\S) *= *\$?(\d*\.?\d+)", line)):
            raise ValueError(f"write {line!r} as label=USD per minute, such as gpu-runner=0.07")
        prices[price[1]] = float(price[2])
    return prices


def _token(value: str) -> str:
    keep_secret(value)
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("it holds a space or a character that no token has; pass the token alone")
    return value


def _choice(value: str) -> str:
    # YAML 1.1 tools read a bare `off` as false.
    return {"false": "off"}.get(value.lower(), value.lower())


def _base(value: str) -> str:
    if not re.fullmatch(r"auto|off|[1-9][0-9]{0,18}", choice := _choice(value)):
        raise ValueError(f"{value!r} is not auto, off or a run id")
    return choice


Lines = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_lines)]
Token = Annotated[str, BeforeValidator(_token)]
Id = Annotated[int, Field(gt=0)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Choice = BeforeValidator(_choice)
FailOn = Literal["any", "new", "never"]

_CONFIG = SettingsConfigDict(frozen=True, extra="ignore", validate_default=False, defer_build=True)


class _Trimmed(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _blank_takes_the_default(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in trimmed.items() if value not in ("", None)}


class Options(_Trimmed):
    """What shapes a report. Each field is an input of the action and a flag of the command.

    A field's `title` and `description` are its flag's placeholder and help.
    """

    model_config = _CONFIG

    base: str = Field(
        default="auto", title="SOURCE", description="what to compare with: a source, a run id, auto or off"
    )
    logs: Annotated[Literal["auto", "failed", "none"], Choice] = Field(
        default="auto", title="WHICH", description="which logs to read: auto, failed or none"
    )
    fail_on: Annotated[FailOn, Choice] = Field(
        default="any", title="WHAT", description="also say how the check would end under: any, new or never"
    )
    history: int = Field(
        default=30, ge=0, title="N", description="how many of the base branch's runs may be consulted"
    )
    require_tests: bool = Field(default=False, description="with --fail-on: fail where no tests ran")
    max_requests: int = Field(default=300, ge=1, title="N", description="the most API requests to make")
    wait_seconds: Seconds = Field(default=0, title="N", description="how long to wait for unfinished jobs")
    report_dir: Path | None = Field(
        default=None, title="DIR", description="also write report.json and report.html there"
    )
    files: Lines = Field(default=(), title="GLOB", description="logs or JUnit XML that add to the run")
    artifacts: Lines = Field(default=(), title="GLOB", description="artifacts that hold logs or JUnit XML")
    workflows: Lines = Field(default=(), title="GLOB", description="the workflows to report on together")
    exclude_jobs: Lines = Field(default=(), title="GLOB", description="jobs to leave out")
    allow_failure: Lines = Field(default=(), title="GLOB", description="jobs that may fail")
    name_patterns: Annotated[tuple[re.Pattern[str], ...], NoDecode, BeforeValidator(_patterns)] = Field(
        default=(), title="REGEX", description="its named groups become axes"
    )
    error_patterns: Annotated[ErrorPatterns, NoDecode, BeforeValidator(_error_patterns)] = Field(
        default=(), title="CAUSE=REGEX", description="a message of the project's own that is an error"
    )
    runner_prices: Annotated[dict[str, float], NoDecode, BeforeValidator(_prices)] = Field(
        default={}, title="LABEL=USD", description="a runner's price per minute"
    )


class HistoryOptions(Options):
    """Adds the flags for many runs."""

    branch: str | None = Field(
        default=None,
        title="NAME",
        description="whose runs to take, or * for all (for a URL, the default one)",
    )
    runs: int | None = Field(
        default=None, ge=1, title="N", description="how many of the newest runs to take (for a URL, 100)"
    )
    all_logs: bool = Field(
        default=False, description="read passing jobs' logs in all runs, not only the newest"
    )
    no_pairs: bool = Field(default=False, description="advise from past failures alone")


class Inputs(Options, BaseSettings):
    """Adds the inputs that only the action has."""

    model_config = _CONFIG | SettingsConfigDict(env_prefix="INPUT_")

    github_token: Token | None = Field(None, repr=False)
    run_id: Id | None = None
    job_id: Id | None = None
    job_status: str = "success"
    job_total: int = 1
    comment: Annotated[Literal["always", "failures", "off"], Choice] = "always"
    comment_author: str = "github-actions[bot]"
    check: bool = True
    status: bool = False
    rerun: Annotated[Literal["auto", "off"], Choice] = "off"
    wait_seconds: Seconds = 30
    check_name: Annotated[str, Field(max_length=200)] | None = None
    base: Annotated[str, BeforeValidator(_base)] = "auto"


class Access(_Trimmed, BaseSettings):
    """How to reach GitHub."""

    model_config = _CONFIG | SettingsConfigDict(env_prefix="GITHUB_", env_ignore_empty=True)

    token: Token | None = Field(None, repr=False, validation_alias=AliasChoices("GH_TOKEN", "GITHUB_TOKEN"))
    api_url: Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")] = "https://api.github.com"
    # Multiplies every pause and deadline.
    patience: float = Field(1, gt=0, le=100, validation_alias="CI_VERDICT_PATIENCE")


class Workflow(_Trimmed, BaseSettings):
    """The workflow run that the action is a step of."""

    model_config = _CONFIG | SettingsConfigDict(env_prefix="GITHUB_")

    repository: Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")]
    run_id: Id
    run_attempt: Id = 1
    job: str | None = None
    sha: str | None = None
    event_name: str
    event_path: Path
    workflow: str | None = None
    workflow_ref: str = ""  # owner/name/path@ref
    workspace: Path = Path()
    output: Path | None = None
    step_summary: Path | None = None
    runner_name: str | None = Field(None, validation_alias="RUNNER_NAME")
    runner_temp: Path | None = Field(None, validation_alias="RUNNER_TEMP")


Settings = TypeVar("Settings", Options, HistoryOptions, Inputs, Access, Workflow)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_flags(parser: ArgumentParser, names: Iterable[str] = Options.model_fields) -> None:
    """The parser only collects text. `load` checks it, as it does an input's."""
    for name in names:
        field = HistoryOptions.model_fields[name]
        text = field.description or ""
        if field.annotation is bool:
            parser.add_argument(flag_of(name), action="store_true", default=None, help=text)
        elif NoDecode in field.metadata:
            parser.add_argument(
                flag_of(name), metavar=field.title, action="append", help=f"{text} (repeatable)"
            )
        else:
            default = "" if field.default is None else f" ({field.default})"
            parser.add_argument(flag_of(name), metavar=field.title, help=text + default)


def load(kind: type[Settings], **given: Any) -> Settings:
    try:
        return kind(**given)
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        name = str(problem["loc"][0])
        if kind in (Options, HistoryOptions):
            name = flag_of(name)
        elif kind is Inputs:
            name = f"The input `{name}`"
        elif name.islower():
            name = f"GITHUB_{name.upper()}"
        if problem["type"] == "missing":
            fix = "Outside a GitHub Actions workflow, use `ci-verdict report`."
            raise UserError(f"{name} is not set. {fix}") from None
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        quoted = "" if problem["type"] == "value_error" else f" ({shorten(repr(problem['input']), 80)})"
        raise UserError(f"{name} is not valid{quoted}: {reason}.") from None
