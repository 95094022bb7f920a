import json

import pytest

from bot.app.fetch import Subject, fetch
from bot.app.pipeline import make_report
from bot.app.settings import Options
from bot.render.json_report import render_json
from bot.sources.saved import SavedRun


def save(folder, jobs):
    (folder / "logs").mkdir(parents=True)
    listed = []
    for number, job in enumerate(jobs, 1):
        start = 10 + job.get("run_attempt", 1)
        minutes, seconds = divmod(job.get("seconds", 300), 60)
        first = 30 if "seconds" in job else 0  # Gates come last.
        times = {
            "started_at": f"2026-01-01T{start}:{first:02}:00Z",
            "completed_at": f"2026-01-01T{start}:{first + minutes:02}:{seconds:02}Z",
        }
        listed.append(
            {"id": number, "status": "completed", "run_attempt": 1, "runner_name": f"r{number}"} | times | job
        )
        lines = "\n".join(job["log"]).split("\n")
        log = "".join(f"2026-01-01T10:00:00.0000000Z {line}\n" for line in lines)
        (folder / f"logs/{number}.log").write_text(log, encoding="utf-8")
    (folder / "jobs.json").write_text(json.dumps({"total_count": len(listed), "jobs": listed}))
    return SavedRun(folder)


@pytest.fixture
def report_on(tmp_path):
    def report(head, base=None):
        source = save(tmp_path / "head", head)
        subject = Subject(source, source.run, base=[save(tmp_path / "base", base)] if base else ())
        return json.loads(render_json(make_report(fetch([subject], Options()), Options())))

    return report
