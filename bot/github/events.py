"""Reads the event that started our workflow."""

from pathlib import Path

import msgspec
from msgspec import Struct

from bot.errors import UserError
from bot.github.payloads import PullPayload, decode
from bot.text import clean_line


class _Workflow(Struct, frozen=True):
    name: str | None = None


class _Trigger(Struct, frozen=True):
    id: int
    run_attempt: int | None = None


class Event(Struct, frozen=True):
    pull_request: PullPayload | None = None
    action: str | None = None
    workflow_run: _Trigger | None = None
    workflow: _Workflow | str | None = None  # `workflow_dispatch` gives a path here.


def read_event(path: Path) -> Event:
    try:
        return decode(path.read_bytes(), Event)
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    except msgspec.DecodeError as error:
        problem = f"is not a GitHub event ({clean_line(str(error))})"
    raise UserError(f"The file in GITHUB_EVENT_PATH {problem}. Run `ci-verdict action` as a workflow step.")


def triggering_workflow(event: Event) -> str | None:
    """Its name as written. A run's own name follows `run-name`, which changes from run to run."""
    return event.workflow.name if isinstance(event.workflow, _Workflow) else None
