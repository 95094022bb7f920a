"""Turns one job's bytes into its tests and errors. No I/O."""

from collections.abc import Iterator
from functools import partial

from bot.logs.progress import with_built_objects
from bot.logs.scanner import read_annotations, scan
from bot.logs.user_patterns import ErrorPatterns
from bot.model.log import Log
from bot.model.run import Job, Status

__all__ = ["read_annotations", "read_job_log"]


def read_job_log(error_patterns: ErrorPatterns, job: Job, chunks: Iterator[bytes]) -> Log:
    read = partial(scan, error_patterns=error_patterns)
    return read(chunks) if job.status is Status.PASSED else with_built_objects(read, chunks)
