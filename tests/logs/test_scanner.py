"""The scanner gives one result however a log arrives, within fixed memory and linear work."""

import random
import re
import sys
import tracemalloc
from pathlib import Path

import msgspec
import pytest

from bot.logs import windows
from bot.logs.runners.gtest import GoogleTest
from bot.logs.scanner import scan
from bot.model.log import Counts, LogState

FIXTURES = sorted(Path(__file__).with_name("fixtures").rglob("*.log"))
STAMP = b"2027-01-02T10:00:00.0000000Z "
BOM = b"\xef\xbb\xbf"
PASSING = b"Test project /b\n    Start 1: a\n1/1 Test #1: a ....   Passed    0.01 sec\n"
SUMMARY = b"100% tests passed, 0 tests failed out of 1\n"


def comparable(log):
    """As JSON, in which an unknown time equals itself."""
    return msgspec.json.encode(log, enc_hook=lambda value: repr(value) if callable(value) else list(value))


def in_pieces(data, chance):
    position = 0
    while position < len(data):
        size = chance.choice([1, 7, 60, 400])
        yield data[position : position + size]
        position += size


def bare_lines(path):
    text = path.read_bytes().replace(b"\r\n", b"\n").replace(b"\r", b"\n").removeprefix(BOM)
    return [re.sub(rb"^\d{4}-\S+Z ?", b"", line) for line in text.splitlines()]


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_chunks_and_window_boundaries_keep_the_result(path, monkeypatch):
    data, chance = path.read_bytes(), random.Random(path.name)
    # Context must cover the log, so padding after it is what makes windows end inside it.
    monkeypatch.setattr(windows, "_CONTEXT_BYTES", len(data) + 1)
    padded = data + b"\n" * (2 * len(data))
    whole = comparable(scan([padded]))
    for block in (1, 300):
        monkeypatch.setattr(windows, "_BLOCK_BYTES", block)
        assert comparable(scan(in_pieces(padded, chance))) == whole


SAVED_AS = {
    "crlf": lambda line: STAMP + line + b"\r\n",
    "byte-order marks": lambda line: BOM + STAMP + line + b"\n",
    "colour": lambda line: STAMP + b"\x1b[1;31m" + line.replace(b" ", b"\x1b[m ", 2) + b"\x1b[0m\x1b[K\n",
    "gh run view": lambda line: b"build (gcc, 12)\tRun tests\t" + STAMP + line + b"\n",
    "no timestamps": lambda line: line + b"\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_way_a_log_was_saved_changes_nothing(form):
    for path in FIXTURES:
        lines = [windows._COLOUR.sub(b"", line) for line in bare_lines(path)]
        plain = scan([b"".join(STAMP + line + b"\n" for line in lines)])
        assert comparable(scan([b"".join(map(SAVED_AS[form], lines))])) == comparable(plain), path


def test_a_green_log_may_open_with_a_step():
    step = b"##[group]Run ctest\nctest\nshell: sh\n##[endgroup]\n"
    log = scan([step, PASSING, SUMMARY, b"Cleaning up orphan processes\n"])
    assert (log.findings, log.test_runs[0].counts) == ((), Counts(passed=1))


def test_invalid_bytes_are_replaced():
    log = scan([b"\xff\xfe\x00\n", PASSING.replace(b": a", b": caf\xe9"), SUMMARY])
    assert (log.state, log.test_runs[0].names) == (LogState.READ, ("caf\ufffd",))


@pytest.mark.parametrize("chunks", [[], [b""], [b"no line feed"]])
def test_a_log_may_be_empty_or_end_mid_line(chunks):
    log = scan(chunks)
    assert (log.state, log.test_runs, log.tail) == (LogState.READ, (), b"".join(chunks).decode())


@pytest.mark.parametrize("chunk_bytes", [100, 999, 1_000, 10_000])
def test_an_overlong_line_is_cut_with_a_notice_and_the_rest_is_read(monkeypatch, chunk_bytes):
    monkeypatch.setattr(windows, "MAX_LINE_BYTES", 1_000)
    monkeypatch.setattr(windows, "_BLOCK_BYTES", 100)
    text = b"x" * 1_001 + b"\n" + PASSING + SUMMARY
    log = scan([text[start : start + chunk_bytes] for start in range(0, len(text), chunk_bytes)])
    assert log.state is LogState.PARTIAL
    assert "was cut" in log.notices[0]
    assert log.test_runs[0].counts == Counts(passed=1)


def test_a_log_past_the_limit_is_partial_and_its_run_unfinished(monkeypatch):
    monkeypatch.setattr(windows, "MAX_LOG_BYTES", len(PASSING))
    log = scan([PASSING, SUMMARY])
    assert log.state is LogState.PARTIAL
    assert "up to the limit" in log.notices[0]
    assert not log.test_runs[0].finished


def test_a_crashing_reader_costs_only_its_own_detail(monkeypatch):
    monkeypatch.setattr(GoogleTest, "read_line", lambda self, line: 1 / 0)
    log = scan([b"[==========] Running 1 test from 1 test suite.\n" * 2, PASSING, SUMMARY])
    assert log.state is LogState.PARTIAL
    assert log.notices == ("The gtest reader failed on a log, so some detail is missing.",)
    assert log.test_runs[0].counts == Counts(passed=1)


def test_a_fault_outside_the_readers_costs_one_log(monkeypatch):
    monkeypatch.setattr("bot.logs.scanner.conclude", lambda state: 1 / 0)
    log = scan([PASSING, SUMMARY])
    assert (log.state, log.test_runs) == (LogState.PARTIAL, ())
    assert log.notices == ("The main reader failed on a log, so some detail is missing.",)


@pytest.mark.parametrize(
    "opening", [b"", PASSING, b"[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n"]
)
def test_memory_does_not_grow_with_the_log(opening):
    chunk = (STAMP + b"step took 0.1 sec\n" + (STAMP + b"[12/90] Building CXX object a.o\n") * 999) * 2
    tracemalloc.start()
    scan([opening, *[chunk] * 400])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1024**2 < len(chunk) * 400 / 4


def googletest(number, prefix=""):
    lines = [
        "[==========] Running 1 test from 1 test suite.",
        f"[ RUN      ] A.t{number}",
        f"a.cpp:{number + 1}: Failure",
        "Value of: ok",
        f"[  FAILED  ] A.t{number} (0 ms)",
        "[==========] 1 test from 1 test suite ran. (0 ms total)",
        "[  PASSED  ] 0 tests.",
    ]
    return "".join(f"{prefix}{line}\n" for line in lines)


def ctest(count, before=lambda n: "", after=lambda n: ""):
    tests = (
        f"    Start {n}: t{n}\n{before(n)}{n}/{count} Test #{n}: t{n} ...***Failed    0.01 sec\n{after(n)}\n"
        for n in range(1, count + 1)
    )
    return f"Test project /b\n{''.join(tests)}0% tests passed, {count} tests failed out of {count}\n"


def bazel(count):
    outputs = (
        f"FAIL: //a:t{n} (see log)\n{'=' * 20} Test output for //a:t{n}:\n{googletest(n)}{'=' * 80}\n"
        for n in range(count)
    )
    rows = (f"//a:t{n}   FAILED in 0.1s\n" for n in range(count))
    return f"{''.join(outputs)}{''.join(rows)}Executed {count} out of {count} tests: {count} fail locally.\n"


MANY = {
    "programs": lambda count: "".join(map(googletest, range(count))),
    "invocations": lambda count: ctest(1, after=googletest) * count,
    "failures": lambda count: ctest(count, after=googletest),
    "channels": lambda count: ctest(count, before=lambda n: googletest(n, f"{n}: ")),
    "retries": lambda count: (
        ctest(count - 1)
        + "Test project /b\n"
        + (googletest(1, "1: ") + "    Test #1: t ...***Failed    0.01 sec\n") * count
    ),
    "targets": bazel,
    "steps": lambda count: f"##[group]Run t\nt\nshell: sh\n##[endgroup]\n{ctest(1)}" * count,
}


def lines_executed(action):
    executed = 0

    def count(*_):
        nonlocal executed
        executed += 1
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        result = action()
    finally:
        sys.settrace(before)
    return executed, result


@pytest.mark.parametrize("shape", MANY)
def test_work_grows_no_faster_than_the_log(shape):
    few, _ = lines_executed(lambda: scan([MANY[shape](25).encode()]))
    many, log = lines_executed(lambda: scan([MANY[shape](200).encode()]))
    assert sum(run.counts.failed for run in log.test_runs) == 200
    assert many < 9 * few
