"""Holds a report to the truth.

A claim is something that the report says; it is right if it is so in the simulated project. A fact is
something that the logs plainly show; it is right if the report tells it.
"""

import itertools
from typing import NamedTuple

from tests.simulator.project import simple_regions
from tests.simulator.saving import COPY

CLAIM, FACT = "claim", "fact"
LONG_HISTORY = 10  # Runs of main in which a flake would most likely have shown.


class Mark(NamedTuple):
    side: str
    kind: str
    right: bool
    reason: str


class Scorer:
    def __init__(self, project, runs, report, conclusion):
        self.project, self.report, self.conclusion = project, report, conclusion
        *self.main, self.head = runs
        self.base = self.main[-1] if self.main else None
        self.jobs = {job.id: job for run in runs for job in run.executions}
        self.told = [(self._fault_of(failure), failure) for failure in report["failures"]]

    def marks(self):
        for fault, failure in self.told:
            yield from self._failure_claims(fault, failure)
        for fault in dict.fromkeys(fault for job in self.head.executions for fault in job.printed):
            yield from self._failure_facts(fault, [failure for of, failure in self.told if of is fault])
        yield from self._check()
        if self.base:
            yield from self._fixed()
            yield from self._gone()
            yield from self._slower()

    def _job(self, job_id):
        return self.jobs[job_id % COPY]

    def _fault_of(self, failure):
        printed = self._job(failure["jobs"][0]).printed
        named = [
            fault
            for fault in printed
            if fault.symbol in failure["error"]["message"]
            or any(test.startswith(fault.place) for test in failure["tests"])
        ]
        return next(iter(named or printed), None)

    def _runs_showing(self, fault):
        return [run for run in self.main if any(fault in job.printed for job in run.executions)]

    def _is_on_base(self, fault, positions):
        return bool(self.base and self.base.printing(fault)) and not positions & self.base.past(fault)

    def _is_new(self, fault, positions):
        return not fault.rate and bool(positions - self.project.region_at(fault, self.project.history - 1))

    def _is_known_flake(self, fault):
        def passed_later(run, job):
            later = (later.jobs[job.position] for later in self.main[run.commit :])
            return any(other.got_past(fault) for other in later)

        showings = [(run, job) for run in self.main for job in run.executions if fault in job.printed]
        often = len(self._runs_showing(fault)) >= 2
        return bool(fault.rate) and often and all(itertools.starmap(passed_later, showings))

    def _failure_claims(self, fault, failure):
        jobs = [self._job(job_id) for job_id in failure["jobs"]]
        if fault is None:
            yield Mark(CLAIM, "cause", False, f"no job printed {failure['title']!r}")
            return
        positions = {job.position for job in jobs if fault in job.printed}
        about = (
            f"{fault} in {len(jobs)} jobs, seen in {len(self._runs_showing(fault))}/{len(self.main)} of main"
        )
        yield Mark(CLAIM, "cause", all(fault in job.printed for job in jobs), f"{about}: not all printed it")
        if failure["novelty"] == "new":
            yield Mark(CLAIM, "new", self._is_new(fault, positions), about)
        elif failure["novelty"] == "on-base":
            yield Mark(CLAIM, "on-base", self._is_on_base(fault, positions), about)
        elif failure["novelty"] == "flaky":
            yield Mark(CLAIM, "flaky", positions <= self.head.past(fault), f"{about}: no later pass")
        history = failure.get("history") or {}
        if history.get("kind") == "flaky":
            counted = 2 <= history["failures"] <= len(self._runs_showing(fault))
            right = bool(fault.rate) and counted and history["runs"] <= len(self.main)
            yield Mark(CLAIM, "known flake", right, f"{about}: {history}")
        elif history.get("kind") == "broken":
            old = not fault.rate and fault.born < self.project.history
            since = (None, self.main[fault.born].sha) if old and fault.born >= 0 else (None,)
            yield Mark(
                CLAIM, "broken since", old and history["since"] in since, f"{about}, born at {fault.born}"
            )
        if condition := failure["condition"]:
            said, truth = self._selected(condition) & self._able(fault), self._region(fault)
            why = (
                f"{about}: {condition['text']!r} selects {len(said)}, truly {0 if fault.rate else len(truth)}"
            )
            yield Mark(CLAIM, "condition", not fault.rate and said == truth, why)

    def _able(self, fault):
        """The positions that could have it."""
        everywhere = frozenset(range(len(self.project.matrix)))
        return everywhere - self.project.build_only if fault.kind == "test" else everywhere

    def _region(self, fault):
        return self.project.region_at(fault, self.project.history) & self._able(fault)

    def _selected(self, condition):
        return {
            self._job(job["id"]).position
            for job in self.report["jobs"]
            if any(
                all(job["axes"].get(a) in values for a, values in term.items())
                for term in condition["any_of"]
            )
        }

    def _failure_facts(self, fault, failures):
        here = self.head.printing(fault)
        novelties = {failure["novelty"] for failure in failures}
        histories = [failure.get("history") or {} for failure in failures]
        showing = self._runs_showing(fault)
        about = f"{fault} in {len(here)} jobs, seen in {len(showing)}/{len(self.main)} of main"
        about += f": told {sorted(novelties)}"
        if not here:
            failed = [job for job in self.head.executions if fault in job.printed]
            if all(job.conclusion == "failure" and job.position in self.head.past(fault) for job in failed):
                yield Mark(FACT, "flaky", "flaky" in novelties, about)
            return
        # Two missing symbols of one program may be told as one cause.
        if fault.kind != "link" or failures:
            listed = {self._job(job_id).position for failure in failures for job_id in failure["jobs"]}
            yield Mark(FACT, "cause", here <= listed, f"{about}, in {len(listed)} jobs")
        if fault.kind == "test" and self._is_known_flake(fault):
            yield Mark(FACT, "known flake", any(each.get("kind") == "flaky" for each in histories), about)
        if fault.rate:
            return
        no_flake = fault.kind != "test" or len(here) > 1 or len(self.main) >= LONG_HISTORY
        if self.base and here & self.base.past(fault) and no_flake:
            yield Mark(FACT, "new", "new" in novelties, about)
        if self._is_on_base(fault, here):
            yield Mark(FACT, "on-base", "on-base" in novelties, about)
            if len(showing) > 1 and showing[0].commit == fault.born > 0 and self._began_plainly(fault, here):
                sha = showing[0].sha
                yield Mark(FACT, "broken since", any(each.get("since") == sha for each in histories), about)
        if self._is_settled(fault, here):
            told = any(failure["condition"] for failure in failures)
            yield Mark(FACT, "condition", told, f"{about}, region of {len(self._region(fault))}")

    def _began_plainly(self, fault, here):
        before, first = self.main[fault.born - 1 : fault.born + 1]
        return bool(here & first.printing(fault) & before.past(fault))

    def _is_settled(self, fault, here):
        """Whether enough jobs have it, and just one region of up to two terms fits the evidence."""
        able, truth = self._able(fault), self._region(fault)
        simple = {region & able for region in simple_regions(self.project.matrix)} | {able}
        if fault.kind == "test":
            fewest = 4 if truth not in simple else 2 if len(self.main) >= LONG_HISTORY else 3
        else:
            fewest = 1 if truth in simple else 2
        passing = {
            job.position for job in self.head.jobs if job.conclusion != "cancelled" and job.got_past(fault)
        }
        wide = [region for region in simple if here <= region]
        fitting = {a & b for a, b in itertools.combinations_with_replacement(wide, 2) if not a & b & passing}
        return len(here) >= fewest and fitting == {truth}

    def _check(self):
        red = [job for job in self.head.jobs if job.conclusion != "success"]
        errors = [(job.position, fault) for job in red for fault in job.printed]
        old = all(self.base and position in self.base.printing(fault) for position, fault in errors)
        old = old and not any(self._is_known_flake(fault) for _, fault in errors)
        cancelled = sum(job.conclusion == "cancelled" for job in red)
        about = (
            f"{self.conclusion} with {cancelled} cancelled and {sorted({str(fault) for _, fault in errors})}"
        )
        if not red:
            yield Mark(FACT, "green check", self.conclusion == "success", about)
            return
        if self.conclusion in ("success", "neutral"):
            yield Mark(CLAIM, "excused", old and not cancelled, about)
        elif self.conclusion == "action_required":
            none_new = not any(self._is_new(fault, {position}) for position, fault in errors)
            yield Mark(CLAIM, "action required", bool(cancelled) and none_new, about)
        if old and not any(fault.rate for _, fault in errors):
            kind, expected = ("action required", "action_required") if cancelled else ("excused", "neutral")
            yield Mark(FACT, kind, self.conclusion == expected, about)

    def _fixed(self):
        told = [self._fault_of(failure) for failure in self.report["fixed"]]
        for fault in told:
            right = fault is not None and fault.fixed == self.project.history
            right = right and (fault.kind != "test" or bool(self.head.past(fault)))
            seen = f"seen in {len(self._runs_showing(fault))}/{len(self.main)} of main"
            yield Mark(CLAIM, "fixed", right, f"{fault}, {seen}")
        for fault in self.project.faults:
            there = self.base.printing(fault)
            no_flake = fault.kind != "test" or len(there) > 1 or len(self._runs_showing(fault)) > 1
            if fault.fixed == self.project.history and there and there <= self.head.past(fault) and no_flake:
                yield Mark(FACT, "fixed", fault in told, f"{fault} in {len(there)} jobs of the base")

    def _green_on_both(self):
        pairs = zip(self.head.jobs, self.base.jobs, strict=True)
        return {now.position for now, then in pairs if now.conclusion == then.conclusion == "success"}

    def _gone(self):
        project = self.project
        told = {name.partition("/0x")[0] for name in self.report["gaps"]["gone_tests"]}
        if told:
            right = project.finds_no_tests or told <= project.removed_tests
            yield Mark(CLAIM, "gone tests", right, f"{sorted(told - project.removed_tests)} still run")
        if (
            project.removed_tests
            and not project.finds_no_tests
            and self._green_on_both() - project.build_only
        ):
            yield Mark(FACT, "gone tests", project.removed_tests <= told, f"{sorted(project.removed_tests)}")

    def _slower(self):
        project, compared = self.project, self._green_on_both()
        jobs = {self._job(each["job"]).position for each in self.report["slower"]}
        tests = {each["name"].partition("/0x")[0] for each in self.report["slower_tests"]}
        slowed = project.slowed_jobs
        about = f"{len(jobs)} told, {len(jobs & slowed)} of them rightly, {len(slowed & compared)} slowed"
        about += (
            f" of {len(compared)}, noise {project.noise}, cold {project.cold_rate}, {len(self.main)} runs"
        )
        if jobs:
            yield Mark(CLAIM, "slower jobs", len(jobs & slowed) >= 0.8 * len(jobs), about)
        if len(slowed & compared) >= 6:
            yield Mark(FACT, "slower jobs", 2 * len(jobs & slowed) >= len(slowed & compared), about)
        for test in tests:
            yield Mark(CLAIM, "slower tests", test == project.slowed_test, f"{test}, noise {project.noise}")
        ran = (
            not project.finds_no_tests
            and project.slowed_test not in project.removed_tests | project.addressed
        )
        if project.slowed_test and ran and len(compared - project.build_only) >= 6:
            yield Mark(FACT, "slower tests", project.slowed_test in tests, f"noise {project.noise}")
        if not slowed and not project.slowed_test:
            yield Mark("quiet", "same speed", not jobs and not tests, f"{about}, tests {sorted(tests)}")
