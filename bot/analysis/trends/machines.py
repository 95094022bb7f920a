"""Runner machines that fail more than their share."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import log
from typing import NamedTuple

from bot.analysis.peers import HOSTED_RUNNER
from bot.analysis.trends.jobs import FINISHED
from bot.model.result import RunResult
from bot.model.run import Status
from bot.model.trends import BadMachine

_FEWEST_RUNS = 3  # In which it failed a job.
_LEAST_RATIO = 2
_FALSE_ALARM_RATE = 0.02  # The chance that any healthy machine is named.


class _Execution(NamedTuple):
    machine: str
    configuration: str
    run: int
    failed: bool


class _Rates:
    """Failures and executions of each job, of each run and of all (None), also for each machine."""

    def __init__(self, executions: Sequence[_Execution]) -> None:
        self._all: Counter[Hashable] = Counter()
        self._failed: Counter[Hashable] = Counter()
        for each in executions:
            keys = [(key, on) for key in (None, each.configuration, each.run) for on in (None, each.machine)]
            self._all.update(keys)
            self._failed.update(keys if each.failed else ())

    def elsewhere(self, key: Hashable, machine: str) -> tuple[int, int]:
        failed, executions = (
            counts[key, None] - counts[key, machine] for counts in (self._failed, self._all)
        )
        return failed, executions

    def expected(self, execution: _Execution) -> float:
        """A healthy machine's chance to fail: that of its job or of its run, whichever is worse."""
        failed, executions = self.elsewhere(None, execution.machine)
        usual = (failed + 1) / (executions + 2)
        counts = (self.elsewhere(key, execution.machine) for key in (execution.configuration, execution.run))
        return max((failed + usual) / (executions + 1) for failed, executions in counts)


def bad_machines(runs: Sequence[RunResult]) -> list[BadMachine]:
    """A job that only one machine runs says nothing of that machine."""
    executions = [
        _Execution(result.job.runner_name, result.configuration, number, result.job.status is Status.FAILED)
        for number, run in enumerate(runs)
        for result in (*run.earlier_jobs, *run.jobs)
        if result.job.runner_name and result.job.status in FINISHED and not result.is_consequence
    ]
    by_machine = defaultdict(list)
    for execution in executions:
        if not HOSTED_RUNNER.fullmatch(execution.machine):
            by_machine[execution.machine].append(execution)
    if not (own := {name: found for name, found in by_machine.items() if len(found) >= _FEWEST_RUNS}):
        return []
    rates, repeats = _Rates(executions), _repeated_failures(executions)
    machines = []
    for name, found in own.items():
        shared = [each for each in found if rates.elsewhere(each.configuration, name)[1]]
        counted = [each for each in shared if each not in repeats]
        failures = [each for each in counted if each.failed]
        if len({each.run for each in failures}) < _FEWEST_RUNS:
            continue
        if _stands_out(len(failures), sum(map(rates.expected, counted)), len(counted), len(own)):
            counts = [rates.elsewhere(each.configuration, name) for each in shared]
            elsewhere = sum(failed / total for failed, total in counts) / len(counts)
            machines.append(BadMachine(name, len(found), sum(each.failed for each in found), elsewhere))
    return sorted(machines, key=lambda machine: -machine.failures)


def _repeated_failures(executions: Sequence[_Execution]) -> set[_Execution]:
    """Those right after a failure of the same job. A broken job fails wherever it runs next."""
    last: dict[str, bool] = {}
    repeats = set()
    for each in executions:
        if each.failed and last.get(each.configuration):
            repeats.add(each)
        last[each.configuration] = each.failed
    return repeats


def _stands_out(failures: int, expected: float, executions: int, machines: int) -> bool:
    """By Chernoff's bound on the chance of so many failures."""
    if failures < _LEAST_RATIO * expected:
        return False
    passes = executions - failures
    significance = failures * log(failures / expected)
    if passes:
        significance += passes * log(passes / (executions - expected))
    return significance > log(machines / _FALSE_ALARM_RATE)
