"""From fetched runs to the report. The action and the command share it."""

from bot.analysis.report import build_report
from bot.analysis.resolve import resolve
from bot.app.fetch import FetchedRun, FetchedRuns
from bot.app.settings import Options
from bot.logs import read_annotations
from bot.model.report import Report
from bot.model.result import ParsedRun, RunResult


def make_report(fetched: FetchedRuns, options: Options) -> Report:
    runs = [resolve_run(each, options) for each in fetched.runs]
    earlier = [resolve_run(each, options) for each in fetched.earlier]
    prices, require_tests = options.runner_prices, options.require_tests
    return build_report(runs, earlier, fetched.pull, prices, fetched.notices, require_tests)


def resolve_run(fetched: FetchedRun, options: Options) -> RunResult:
    run = fetched.run
    jobs = (*run.jobs, *run.earlier_jobs)
    annotations = {
        job.id: read_annotations(job.annotations, options.error_patterns) for job in jobs if job.annotations
    }
    return resolve(ParsedRun(run, fetched.logs, fetched.files, annotations), options.name_patterns)
