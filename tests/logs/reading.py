"""Reads a log as one job whose conclusion is known, and compares it with an expected result."""

import json

from msgspec.structs import asdict

from bot.analysis.resolve.jobs import resolve_job
from bot.logs.scanner import scan
from bot.model.run import Job, Status


def read(log, status=Status.FAILED):
    data = log.encode() if isinstance(log, str) else log
    return resolve_job(Job(1, "job", status), scan([data]), "job", {})


def differences(log_path, data=None):
    """Where the reading of NAME.log departs from NAME.expected.json, as {field: (read, expected)}."""
    expected = json.loads(log_path.with_suffix(".expected.json").read_text())
    status = Status.PASSED if expected["cause"] == "none" else Status.FAILED
    result = read(log_path.read_bytes() if data is None else data, status)
    pairs = {
        "notices": (result.log.notices, ()),
        "cause": (result.category.value, expected["cause"]),
        "tests": (result.tests and asdict(result.tests), expected["tests"]),
        "failed_tests": (sorted(result.failed_tests), sorted(expected["failed_tests"])),
    }
    if error := expected["error"]:
        found = result.findings[0]
        # Labels of public logs give only the end of a path.
        by_suffix = expected.get("truth") == "model-labelled" and f"/{found.file}".endswith(
            f"/{error['file']}"
        )
        pairs["file"] = (error["file"] if by_suffix else found.file, error["file"])
        pairs["line"] = (found.line, error["line"])
        pairs["message"] = (
            error["contains"] if error["contains"] in found.message else found.message,
            error["contains"],
        )
    return {field: pair for field, pair in pairs.items() if pair[0] != pair[1]}
