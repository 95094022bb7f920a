"""JUnit XML, read as a stream into the same record as a log."""

from collections.abc import Iterable

from bot.logs.junit import bazel
from bot.logs.junit.document import Document
from bot.logs.junit.stream import parse
from bot.logs.runners.bazel import BAZEL
from bot.logs.user_patterns import ErrorPatterns
from bot.model.log import Log, LogState, Outcome, TestRun
from bot.text import clean_line, count

__all__ = ["read_junit"]


def read_junit(chunks: Iterable[bytes], label: str, error_patterns: ErrorPatterns = ()) -> Log:
    """`label` is the file's path: messages name it, and under `bazel-testlogs` it tells the target."""
    label = clean_line(label)
    place = bazel.place_of(label)
    document = Document(label, error_patterns, keep_parameters=place is not None)
    whole = parse(chunks, document.parser, label, has_begun=document.has_begun)
    document.close_failure()
    del document.parser  # Its handlers point back at the document, and would keep its buffers alive.
    if document.writer.dialect.lists_attempts:
        document.merge_attempts()
    notices = []
    if not whole:
        notices.append(f"{label} is cut short after {count(len(document.names), 'test')}.")
    elif document.declared_tests and not document.names:
        notices.append(f"{label} declares tests but lists none, so none are counted.")
    elif document.declared_failures and not {Outcome.FAILED, Outcome.FLAKY}.intersection(document.outcomes):
        notices.append(f"{label} declares failures but lists none, so none are counted.")
    tests = TestRun(
        document.writer.framework,
        tuple(document.names),
        bytes(document.outcomes),
        document.seconds,
        finished=whole,
        from_xml=True,
    )
    log = Log(
        LogState.READ if whole else LogState.PARTIAL,
        test_runs=(tests,),
        findings=tuple(sorted(document.findings, key=lambda finding: finding.generic)),
        findings_cut=document.findings_cut,
        cut=not whole,
        notices=tuple(notices),
    )
    if place is None and tests.framework is BAZEL:
        place = bazel.place_of_binary(tests.names[0])
    return bazel.as_target(log, place, document.parameters) if place else log
