"""What the fake GitHub holds, and the methods that tests fill it with."""

import hashlib
import io
import itertools
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

BOT = "github-actions[bot]"
READ_WRITE = {
    "actions": "read",
    "contents": "read",
    "checks": "write",
    "pull-requests": "write",
    "statuses": "write",
}
READ_ONLY = dict.fromkeys(READ_WRITE, "read")
UNFINISHED = ("queued", "in_progress", "waiting", "requested", "pending")


def runner_log(name, output="", failed=False):
    """A job's output between the lines that the runner adds, with timestamps."""
    lines = ["Current runner version: '2.336.0'", f"Complete job name: {name}"]
    lines += ["##[group]Run ./ci.sh", "./ci.sh", "##[endgroup]"]
    lines += output.removesuffix("\n").split("\n") if output else []
    lines += ["##[error]Process completed with exit code 1."] if failed else []
    lines += ["Post job cleanup.", "Cleaning up orphan processes"]
    return ("\ufeff" + "".join(f"2026-01-02T03:04:05.1234567Z {line}\n" for line in lines)).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@dataclass(eq=False)
class Job:
    id: int
    name: str
    state: str  # A conclusion, or one of UNFINISHED.
    attempt: int
    created_at: datetime
    log: bytes
    seconds: float = 60
    queued_seconds: float = 5
    started: bool = True
    labels: tuple = ("ubuntu-latest",)
    runner_name: str | None = None
    steps: list | None = None  # (name, state) pairs. By default one step ends as the job did.
    annotations: tuple = ()  # Messages.
    log_status: int = 200  # 404 for a log that was lost, 410 for one that expired.
    listed: bool = True  # False: counted in total_count, but missing from the list.
    archived: bool = True
    original: "Job | None" = None  # Set on a copy made by a partial re-run.

    @property
    def finished(self):
        return self.state not in UNFINISHED

    @property
    def started_at(self):
        return (self.original or self).created_at + timedelta(seconds=self.queued_seconds)


@dataclass(eq=False)
class Artifact:
    id: int
    name: str
    content: bytes
    created_at: datetime
    expired: bool = False


@dataclass(eq=False)
class Pull:
    number: int
    head_sha: str
    head_branch: str
    head_repository: str
    base_sha: str
    base_branch: str
    files: tuple = ()
    patches: dict = field(default_factory=dict, kw_only=True)  # By file.
    state: str = "open"
    merged: bool = False
    locked: bool = False
    merge_sha: str | None = None  # The newest test merge commit.


@dataclass(eq=False)
class Run:
    world: "World" = field(repr=False)
    id: int
    event: str
    branch: str
    head_sha: str
    head_repository: str | None
    attempt_starts: list
    pull: Pull | None = None
    merge_sha: str | None = None  # The test merge commit that a `pull_request` run tested.
    calls: tuple = ()  # The paths of the repository's own workflows that it calls.
    # {file name: text} as the run saw them. One that is not given defines no job, and None is missing.
    # Another repository's are under `owner/name/file name`.
    files: dict = field(default_factory=dict)
    workflow: str = "CI"
    path: str | None = None  # By default made from the workflow's name. It decides the workflow's id.
    status: str | None = None
    conclusion: str | None = None
    ended_at: datetime | None = None
    slash_in_archive: str = "_"  # GitHub has both dropped and replaced the slashes in names.
    jobs: list = field(default_factory=list)  # Of every attempt.
    artifacts: list = field(default_factory=list)
    archives: dict = field(default_factory=dict, repr=False)

    def __post_init__(self):
        self.path = self.path or f".github/workflows/{re.sub(r'[^a-z0-9]+', '-', self.workflow.lower())}.yml"

    @property
    def attempt(self):
        return len(self.attempt_starts)

    @property
    def url(self):
        return f"{self.world.server_url}/{self.world.repository}/actions/runs/{self.id}"

    @property
    def workflow_id(self):
        return int(hashlib.sha1(self.path.encode()).hexdigest()[:6], 16)

    def jobs_of(self, attempt):
        return [job for job in self.jobs if job.attempt == attempt]

    def outcome(self, attempt):
        """(status, conclusion)"""
        states = {job.state for job in self.jobs_of(attempt)}
        status, conclusion = (self.status, self.conclusion) if attempt == self.attempt else (None, None)
        status = status or ("in_progress" if states.intersection(UNFINISHED) else "completed")
        worst = next((state for state in ("failure", "cancelled") if state in states), "success")
        return status, (conclusion or worst) if status == "completed" else None

    def add_job(self, name, state="success", *, output="", log=None, **fields):
        log = runner_log(name, output, state == "failure") if log is None else log
        job_id = self.world.new_id()
        defaults = {"started": state not in ("skipped", "queued"), "runner_name": f"GitHub Actions {job_id}"}
        content = log.encode() if isinstance(log, str) else log
        job = Job(job_id, name, state, self.attempt, self.attempt_starts[-1], content, **defaults | fields)
        self.jobs.append(job)
        self.archives.clear()
        return job

    def rerun(self, *jobs, list_copies=True, copies_have_logs=True):
        kept = [job for job in self.jobs_of(self.attempt) if jobs and list_copies and job not in jobs]
        self.attempt_starts.append(self.world.later())
        for job in kept:
            copy = replace(job, id=self.world.new_id(), attempt=self.attempt, original=job.original or job)
            copy.created_at = self.attempt_starts[-1]
            copy.log_status = job.log_status if copies_have_logs else 404
            self.jobs.append(copy)

    def add_artifact(self, name, content, expired=False):
        """`content` is {path: text or bytes}, or the bytes of an upload that is served as it is."""
        content = zipped(content) if isinstance(content, dict) else content
        created_at = self.attempt_starts[-1] + timedelta(seconds=30)
        self.artifacts.append(Artifact(self.world.new_id(), name, content, created_at, expired))
        return self.artifacts[-1]

    def archive(self, attempt=None):
        """The zip of an attempt's logs. It is built once, so a benchmark calls this beforehand."""
        attempt = attempt or self.attempt
        if attempt not in self.archives:
            self.archives[attempt] = zipped(dict(self._archive_entries(attempt)))
        return self.archives[attempt]

    def _archive_entries(self, attempt):
        seen = Counter()
        ran = [job for job in self.jobs_of(attempt) if job.started and not job.original]
        # The ordinals say nothing about the order of the job list.
        for ordinal, job in enumerate(reversed(ran)):
            if job.archived and job.log_status == 200:
                name = job.name.replace("/", self.slash_in_archive).replace(":", "")[:90].strip()
                seen[name] += 1
                name += f" ({seen[name] - 1})" if seen[name] > 1 else ""
                yield f"{ordinal}_{name}.txt", job.log
                yield f"{name}/system.txt", "Waiting for a runner to pick up this job...\n"


class World:
    def __init__(self, repository, server_url):
        self.repository, self.server_url = repository, server_url
        self.runs, self.pulls, self.comments, self.check_runs = {}, {}, [], []
        self.parents, self.branches, self.merges = {}, {}, {}
        self.statuses = []
        self.changed_files = {}  # By commit.
        self._ids, self._hours = itertools.count(1000), itertools.count()
        self.add_commit()

    def new_id(self):
        return next(self._ids)

    def later(self):
        return datetime(2026, 1, 2, tzinfo=UTC) + timedelta(hours=2 * next(self._hours))

    def add_commit(self, branch="main", sha=None):
        """A commit on top of the branch. A new branch starts from main."""
        sha = sha or hashlib.sha1(str(self.new_id()).encode()).hexdigest()
        if sha not in self.parents:
            self.parents[sha] = self.branches.get(branch, self.branches.get("main"))
            self.branches[branch] = sha
        return sha

    def history(self, sha):
        """The commit and its ancestors, newest first."""
        commits = []
        while sha:
            commits.append(sha)
            sha = self.parents[sha]
        return commits

    def add_pull(self, number=7, *, fork=False, head_branch=None, head_sha=None, **fields):
        branch = head_branch or f"change-{number}"
        defaults = {
            "head_repository": f"forker/{self.repository.split('/')[1]}" if fork else self.repository,
            "base_branch": "main",
            "base_sha": self.branches["main"],
        }
        sha = self.add_commit(f"pull/{number}", head_sha)
        self.pulls[number] = Pull(number, sha, branch, **defaults | fields)
        return self.pulls[number]

    def push_to(self, pull):
        """Give the pull request a new head commit, which makes its earlier runs stale."""
        pull.head_sha = self.add_commit(f"pull/{pull.number}")

    def test_merge(self, pull, head_sha=None, onto=None):
        """Make the pull request's test merge commit anew, by default onto its base branch's newest commit."""
        parents = onto or self.branches.get(pull.base_branch, pull.base_sha), head_sha or pull.head_sha
        pull.merge_sha = hashlib.sha1("".join(parents).encode()).hexdigest()
        self.merges[pull.merge_sha] = parents
        return pull.merge_sha

    def add_run(self, pull=None, *, event=None, branch=None, head_sha=None, onto=None, **fields):
        """Of a pull request's head commit or, without one, of a commit pushed to `branch`."""
        event = event or ("pull_request" if pull else "push")
        if event == "merge_group":
            branch = branch or f"gh-readonly-queue/{pull.base_branch}/pr-{pull.number}-{pull.base_sha}"
        elif pull:
            branch, head_sha = branch or pull.head_branch, head_sha or pull.head_sha
        branch = branch or "main"
        defaults = {
            "id": self.new_id(),
            "head_sha": self.add_commit(branch, head_sha),
            "head_repository": pull.head_repository if event.startswith("pull_") else self.repository,
            "attempt_starts": [self.later()],
            "merge_sha": self.test_merge(pull, head_sha, onto) if event == "pull_request" else None,
        }
        run = Run(self, event=event, branch=branch, pull=pull, **defaults | fields)
        self.runs[run.id] = run
        return run
