"""The fake itself: who may call what, the quota, and signed links."""

import json
import re
import secrets
import threading
import time

from tests.fake_github import events, reads, shapes, writes
from tests.fake_github.faults import (
    PASSING_FAULTS,
    Chance,
    Fault,
    Rule,
    bad_gateway,
    quota_spent,
    reply_in_place,
)
from tests.fake_github.messages import Refusal, Reply, blob_error, json_reply
from tests.fake_github.server import Server
from tests.fake_github.world import READ_WRITE, World

_RUN = r"actions/runs/(\d+)(?:/attempts/(\d+))?"
ROUTES = [
    ("GET", r"actions/jobs/(\d+)/logs", "actions", reads.get_job_log),
    ("GET", r"actions/jobs/(\d+)", "actions", reads.get_job),
    ("GET", _RUN, "actions", reads.get_run),
    ("GET", _RUN + "/jobs", "actions", reads.list_jobs),
    ("GET", _RUN + "/logs", "actions", reads.get_archive),
    ("GET", r"actions/(?:workflows/([^/]+)/)?runs", "actions", reads.list_runs),
    ("POST", r"actions/runs/(\d+)/rerun-failed-jobs", "actions", writes.rerun_failed_jobs),
    ("GET", r"actions/workflows", "actions", reads.list_workflows),
    ("GET", r"actions/runs/(\d+)/artifacts", "actions", reads.list_artifacts),
    ("GET", r"actions/artifacts/(\d+)/zip", "actions", reads.get_artifact),
    ("GET", r"compare/(\w+)\.\.\.(\w+)", "contents", reads.compare),
    ("GET", r"git/commits/(\w+)", "contents", reads.get_commit),
    ("GET", r"contents/\.github/workflows/([^/]+)", "contents", reads.get_workflow_file),
    ("GET", r"pulls", "pull-requests", reads.list_pulls),
    ("GET", r"pulls/(\d+)", "pull-requests", reads.get_pull),
    ("GET", r"pulls/(\d+)/files", "pull-requests", reads.list_files),
    ("GET", r"commits/(\w+)/pulls", "pull-requests", reads.list_pulls_of_commit),
    ("GET", r"issues/(\d+)/comments", "pull-requests", writes.list_comments),
    ("POST", r"issues/(\d+)/comments", "pull-requests", writes.create_comment),
    ("PATCH", r"issues/comments/(\d+)", "pull-requests", writes.edit_comment),
    ("DELETE", r"issues/comments/(\d+)", "pull-requests", writes.delete_comment),
    ("POST", r"check-runs", "checks", writes.create_check_run),
    ("PATCH", r"check-runs/(\d+)", "checks", writes.update_check_run),
    ("GET", r"check-runs/(\d+)/annotations", "checks", writes.list_annotations),
    ("GET", r"commits/(\w+)/check-runs", "checks", writes.list_check_runs),
    ("POST", r"statuses/(\w+)", "statuses", writes.create_status),
    ("GET", r"commits/(\w+)/statuses", "statuses", writes.list_statuses),
]


class FakeGitHub(World):
    def __init__(
        self,
        repository="acme/widgets",
        *,
        token="ghs_" + "fake" * 9,
        permissions=READ_WRITE,
        limit=1000,
        remaining=None,
        enterprise=False,
        private=False,
        latency=0.0,
    ):
        super().__init__(repository, "https://github.example.com" if enterprise else "https://github.com")
        self.token, self.permissions, self.private = token, dict(permissions), private
        self.limit, self.remaining = limit, limit if remaining is None else remaining
        self.enterprise, self.latency, self.link_seconds = enterprise, latency, 60
        self.requests, self._held = [], []
        self.faults = []  # Functions from a request to a fault or None. They may also change the world.
        self.rewrites = []  # Functions that change a reply in place, given the request and the reply.
        self._links, self._lock, self._reset = {}, threading.Lock(), time.time() + 3000
        self._api, self._blobs = Server("api", self), Server("blob", self)
        self.origin, self.blob_url = self._api.url, self._blobs.url
        self.api_url = self.origin + ("/api/v3" if enterprise else "")
        self.repository_api = f"{self.api_url}/repos/{repository}"

    def __enter__(self):
        self._api.start()
        self._blobs.start()
        return self

    def __exit__(self, *error):
        self._api.stop()
        self._blobs.stop()

    @property
    def env(self):
        """For `ci-verdict report` and `save`."""
        return {"GITHUB_API_URL": self.api_url, "GITHUB_TOKEN": self.token}

    @property
    def api_requests(self):
        return [request for request in self.requests if request.host == "api"]

    def action_env(self, run, folder, event=None, own_job=None, **inputs):
        """For `ci-verdict action`. The event file, outputs, summary and workspace are made in `folder`."""
        return events.action_env(self, run, folder, event, own_job, inputs)

    def add_comment(self, number, body, author="someone"):
        self.comments.append(shapes.comment(self, number, body, author))
        return self.comments[-1]

    def fail(self, fault, pattern="", *, times=1, skip=0):
        self.faults.append(Rule(fault, pattern, times, skip))

    def meanwhile(self, pattern, action):
        self._held.append((pattern, action))

    def fail_randomly(self, rate, seed, faults=PASSING_FAULTS):
        self.faults.append(Chance(rate, seed, faults))

    def edit_objects(self, pattern, change):
        """Call `change` on every object, however deep, in the replies to the matching requests."""

        def rewrite(request, reply):
            if reply.status in (200, 201) and request.host == "api" and re.search(pattern, str(request)):
                value = json.loads(reply.body, object_hook=lambda each: (change(each), each)[1])
                reply.body = json.dumps(value).encode()

        self.rewrites.append(rewrite)

    def omit(self, pattern, *fields):
        self.edit_objects(pattern, lambda each: [each.pop(field, None) for field in fields])

    def redirect(self, name, content):
        signature = secrets.token_hex(16)
        self._links[signature] = content, time.monotonic() + self.link_seconds
        return Reply(302, headers={"Location": f"{self.blob_url}/blob/{name}?sp=r&sig={signature}"})

    def answer(self, request):
        with self._lock:
            due = next((held for held in self._held if re.search(held[0], str(request))), None)
            self._held = [held for held in self._held if held is not due]
        if due:
            due[1]()
        with self._lock:
            self.requests.append(request)
            request.fault = next(filter(None, (choose(request) for choose in self.faults)), None)
            serve = self._serve_api if request.host == "api" else self._serve_blob
            reply = reply_in_place(request.fault) or serve(request)
            reply = bad_gateway() if request.fault is Fault.ERROR_AFTER else reply
            for rewrite in self.rewrites:
                rewrite(request, reply)
            request.status = reply.status
            return reply

    def _serve_blob(self, request):
        content, expiry = self._links.get(request.query.get("sig"), (None, 0))
        if "authorization" in request.headers or time.monotonic() >= expiry:
            return blob_error(403, "AuthenticationFailed")
        return blob_error(404, "BlobNotFound") if content is None else Reply(200, content)

    def _serve_api(self, request):
        if self.remaining <= 0 and not self.enterprise:
            return quota_spent(self._reset)
        self.remaining -= 1
        try:
            reply = self._route(request)
        except Refusal as refusal:
            reply = refusal.reply
        if not self.enterprise:
            quota = {"Limit": self.limit, "Remaining": self.remaining, "Reset": int(self._reset)}
            reply.headers |= {f"X-RateLimit-{name}": str(value) for name, value in quota.items()}
        return reply

    def _route(self, request):
        credentials = request.headers.get("authorization")
        if credentials not in (None, f"Bearer {self.token}", f"token {self.token}"):
            raise Refusal(401, "Bad credentials")
        prefix = self.repository_api.removeprefix(self.origin) + "/"
        remote = re.search(r"/repos/([^/]+/[^/]+)/contents/\.github/workflows/([^/]+)$", request.path)
        if remote and remote[1] != self.repository and not request.path.lower().startswith(prefix.lower()):
            return reads.get_workflow_file(self, request, "/".join(remote.groups()))
        if f"{request.path}/".lower() == prefix.lower() and (credentials or not self.private):
            return json_reply(shapes.repository(self, self.repository))
        if request.path.lower().startswith(prefix.lower()) and (credentials or not self.private):
            for method, pattern, scope, serve in ROUTES:
                if method == request.method and (found := re.fullmatch(pattern, request.path[len(prefix) :])):
                    self._authorise(request, scope)
                    return serve(self, request, *found.groups())
        raise Refusal(404, "Not Found")

    def _authorise(self, request, scope):
        if "authorization" not in request.headers:
            if request.method != "GET":
                raise Refusal(401, "Requires authentication")
            if request.path.endswith(("/logs", "/zip")):
                raise Refusal(403, "Must have admin rights to Repository.")
        elif self.permissions.get(scope) not in (
            ("read", "write") if request.method == "GET" else ("write",)
        ):
            raise Refusal(403, "Resource not accessible by integration")
