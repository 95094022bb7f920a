"""Single stages of the fetch plan, under the default settings."""

from bot.app.commands import save
from bot.app.plan import Plan
from bot.app.settings import Options


def plan_for(api):
    return Plan(api, Options())


def read_all(live, consume=lambda job, chunks: b"".join(chunks)):
    return plan_for(live.api).read_logs(live, live.run.jobs, consume)


def save_run(live, folder):
    return save.save_run(plan_for(live.api), live, folder)
