"""Kinds of damage that fuzzing found."""

from bot.logs.scanner import scan


def test_a_summary_that_contradicts_itself_gives_unknown_totals_and_no_negative_count():
    log = scan([b"Test project /b\n50% tests passed, 5 tests failed out of 2\n"])
    [run] = log.test_runs
    assert not run.finished and run.counts.passed == 0


def test_a_time_that_is_no_number_costs_only_its_line():
    lines = [b"1/2 Test #1: a ....   Passed    ....55 sec\n", b"2/2 Test #2: b ....   Passed    0.55 sec\n"]
    log = scan(lines)
    assert (log.notices, log.test_runs[0].names) == ((), ("b",))


def test_results_after_a_lone_list_of_failures():
    again = b"1/1 Test #2: b ....   Passed    0.55 sec\n"
    log = scan([b"The following tests FAILED:\n\t  1 - a (Failed)\n", again, again])
    assert (log.notices, log.test_runs[0].names) == ((), ("a", "b"))
