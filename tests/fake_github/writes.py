"""The calls for comments, check runs and statuses, with GitHub's limits on them."""

from tests.fake_github import shapes
from tests.fake_github.messages import Refusal, Reply, found, json_reply, page_reply
from tests.fake_github.reads import find_job
from tests.fake_github.world import BOT

CONCLUSIONS = ("success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required")


def _require(condition, message):
    if not condition:
        raise Refusal(422, message)


def _by_id(items, wanted):
    return found(next((item for item in items if item["id"] == int(wanted)), None))


def _comment_body(request):
    body = request.json.get("body")
    _require(body, "Body cannot be blank")
    _require(len(body) <= 65_536, "Body is too long (maximum is 65536 characters)")
    return body


def list_comments(github, request, number):
    found(github.pulls.get(int(number)))
    comments = [each for each in github.comments if each["issue_url"].endswith(f"/{number}")]
    return page_reply(github, request, comments)


def create_comment(github, request, number):
    if found(github.pulls.get(int(number))).locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    return json_reply(github.add_comment(int(number), _comment_body(request), BOT), 201)


def edit_comment(github, request, comment_id):
    comment = _by_id(github.comments, comment_id)
    comment["body"] = _comment_body(request)
    return json_reply(comment)


def delete_comment(github, request, comment_id):
    github.comments.remove(_by_id(github.comments, comment_id))
    return Reply(204)


def _check_annotation(annotation):
    for key in ("path", "start_line", "end_line", "message", "annotation_level"):
        _require(annotation.get(key), f"An annotation needs {key}")
    _require(1 <= annotation["start_line"] <= annotation["end_line"], "Invalid annotation lines")
    _require(annotation["annotation_level"] in ("notice", "warning", "failure"), "Invalid annotation_level")
    _require(len(annotation.get("title", "")) <= 255, "Only 255 characters are allowed in a title")
    for key in ("message", "raw_details"):
        _require(len(annotation.get(key, "").encode()) <= 65_536, f"Only 64 KB are allowed in {key}")
    texts = annotation["path"] + annotation["message"] + annotation.get("title", "")
    _require(max(texts) <= "\uffff", "An annotation doesn't accept 4-byte Unicode")
    has_columns = "start_column" in annotation or "end_column" in annotation
    _require(not has_columns or annotation["start_line"] == annotation["end_line"], "Columns need one line")


def _update(check, sent):
    output = sent.get("output", {})
    annotations = output.pop("annotations", [])
    _require("output" not in sent or "summary" in output, "An output needs a summary")
    _require(sent.get("conclusion", "success") in CONCLUSIONS, "Invalid conclusion")
    _require(sent.get("status") != "completed" or "conclusion" in sent, "A completed run needs a conclusion")
    _require(len(annotations) <= 50, "No more than 50 annotations are allowed")
    for key in ("summary", "text"):
        _require(len(output.get(key, "").encode()) <= 65_535, f"Only 65535 characters are allowed in {key}")
    for annotation in annotations:
        _check_annotation(annotation)
    check |= {key: sent[key] for key in ("name", "external_id", "status", "conclusion") if key in sent}
    if "conclusion" in sent:
        check |= {"status": "completed", "completed_at": check["started_at"]}
    check["annotations"] += annotations
    check["output"] |= output | {"annotations_count": len(check["annotations"])}


def _public(check):
    return {key: value for key, value in check.items() if key != "annotations"}


def create_check_run(github, request):
    sent = request.json
    _require(sent.get("name"), "A check run needs a name")
    _require(sent.get("head_sha") in github.parents, f"No commit found for SHA: {sent.get('head_sha')}")
    _require("output" not in sent or "title" in sent["output"], "An output needs a title")
    check = shapes.check_run(github, sent["name"], sent["head_sha"])
    _update(check, sent)
    github.check_runs.append(check)
    return json_reply(_public(check), 201)


def update_check_run(github, request, check_id):
    check, sent = _by_id(github.check_runs, check_id), request.json
    if "status" in sent or "conclusion" in sent:
        raise Refusal(
            403, "Check run status and conclusions can only be updated internally by GitHub Actions"
        )
    _update(check, sent)
    return json_reply(_public(check))


def list_check_runs(github, request, sha):
    checks = [
        check
        for check in github.check_runs
        if check["head_sha"] == sha and request.query.get("check_name", check["name"]) == check["name"]
    ]
    if request.query.get("filter") != "all":
        checks = list({check["name"]: check for check in checks}.values())
    return page_reply(github, request, checks[::-1], _public, "check_runs")


def list_annotations(github, request, check_id):
    if owner := find_job(github, check_id):
        return page_reply(github, request, owner[1].annotations, shapes.annotation)
    return page_reply(github, request, _by_id(github.check_runs, check_id)["annotations"])


def create_status(github, request, sha):
    sent = {"context": "default", "description": "", "target_url": None} | request.json
    _require(sha in github.parents, f"No commit found for SHA: {sha}")
    _require(sent.get("state") in ("error", "failure", "pending", "success"), "Invalid state")
    _require(len(sent["description"]) <= 140, "description is too long (maximum is 140 characters)")
    _require(max(sent["description"], default="") <= "\uffff", "description doesn't accept 4-byte Unicode")
    github.statuses.append(sent | {"id": github.new_id(), "url": f"{github.repository_api}/statuses/{sha}"})
    return json_reply(github.statuses[-1], 201)


def list_statuses(github, request, sha):
    return page_reply(github, request, [each for each in github.statuses[::-1] if each["url"].endswith(sha)])


def rerun_failed_jobs(github, request, run_id):
    run = found(github.runs.get(int(run_id)))
    if run.outcome(run.attempt)[0] != "completed":
        raise Refusal(403, "This workflow is already running")
    again = [job for job in run.jobs_of(run.attempt) if job.state in ("failure", "cancelled")]
    run.rerun(*again)
    for job in again:
        run.add_job(job.name, "queued")
    return json_reply({}, 201)
