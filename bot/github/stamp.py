"""Marks a comment or check as ours: for which workflow, and from which run and commit."""

import hashlib
import re

from msgspec import Struct

from bot.model.run import Run

_STAMP = re.compile(r"ci-verdict (\w+) run=(\d{1,19}) attempt=(\d{1,9}) commit=(\w*)")


class Superseded(Exception):
    """A newer run's or attempt's report is there already."""


class Stamp(Struct, frozen=True):
    key: str
    run_id: int
    attempt: int
    commit: str

    def __str__(self) -> str:
        return f"ci-verdict {self.key} run={self.run_id} attempt={self.attempt} commit={self.commit}"

    def is_newer_than(self, other: "Stamp") -> bool:
        return (self.run_id, self.attempt) > (other.run_id, other.attempt)


def stamp_of(run: Run, check_name: str | None) -> Stamp:
    """Each workflow and event has its own key, and so has a step that names its check."""
    identity = repr((run.workflow_id or run.workflow_path, run.event, check_name))
    key = hashlib.sha256(identity.encode()).hexdigest()[:12]
    run_id, attempt = run.newest or (run.id or 0, run.attempt)
    return Stamp(key, run_id, attempt, re.sub(r"\W", "", run.head_sha or ""))


def read_stamp(text: str) -> Stamp | None:
    found = _STAMP.fullmatch(text)
    return Stamp(found[1], int(found[2]), int(found[3]), found[4]) if found else None
