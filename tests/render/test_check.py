import pytest
from msgspec.structs import replace

from bot.model.diagnosis import Failure, Title
from bot.model.report import Annotation, Conclusion, Verdict
from bot.model.run import Status
from bot.render.check import render_check
from bot.render.commands import annotation_command, notice_command
from tests.render.reports import ERROR, failing_report, make_report
from tests.support import make_job


def annotations_for(*findings, **fields):
    job = make_job("build", findings=findings)
    failures = [replace(Failure(Title("Broken"), finding, (job.job.id,)), **fields) for finding in findings]
    return render_check(make_report([job], failures), Conclusion.FAILURE).annotations


def test_a_cause_gets_one_annotation_however_many_jobs_have_it():
    (annotation,) = render_check(failing_report(), Conclusion.FAILURE).annotations
    assert (annotation.path, annotation.line, annotation.level) == ("src/util_type.h", 212, "failure")
    assert ERROR.message in annotation.message
    assert "Fails in 4 jobs, on gcc ≤ 9 with C++11. New." in annotation.message


@pytest.mark.parametrize("path", [None, "/usr/include/a.h", "C:/src/a.h", "src\\a.h", "../a.h", "<stdin>"])
def test_only_paths_in_the_repository_are_annotated(path):
    assert annotations_for(replace(ERROR, file=path)) == ()


@pytest.mark.parametrize("line", [None, 0, -3, 10**12])
def test_an_impossible_line_becomes_the_first(line):
    assert annotations_for(replace(ERROR, line=line))[0].line == 1


def test_a_cause_that_does_not_fail_the_run_is_a_warning():
    assert annotations_for(ERROR, blocking=False)[0].level == "warning"


def test_annotations_stay_within_githubs_limits():
    errors = [replace(ERROR, line=line) for line in range(1, 81)]
    annotations = annotations_for(*errors, title=Title("🙂" * 999), reproduce="🙂" * 99_999)
    assert len(annotations) == 50
    assert len(annotations[0].title) <= 255
    assert len(annotations[0].message.encode()) <= 64_000


@pytest.mark.parametrize(
    ("status", "run", "advice"),
    [
        (Status.RUNNING, {}, "1 job had not finished (slow). List every job in the reporting job's `needs`"),
        (Status.PASSED, {"unlisted_jobs": 7}, "did not list 7 jobs"),
        (Status.SKIPPED, {"blocked": True}, "Approve it"),
        (Status.PASSED, {"status": Status.FAILED}, "failed outside its jobs"),
    ],
)
def test_a_check_that_needs_action_says_which(status, run, advice):
    report = make_report([make_job("slow", status=status)], verdict=Verdict.UNKNOWN, run=run)
    assert advice in render_check(report, Conclusion.ACTION_REQUIRED).summary.splitlines()[0]


def test_a_neutral_check_names_what_went_untested():
    jobs = [make_job("build", findings=[ERROR]), make_job("test", status=Status.SKIPPED), make_job("docs")]
    assert "unproven there: build and test." in render_check(make_report(jobs), Conclusion.NEUTRAL).summary


def test_no_text_forges_a_property_or_another_command():
    annotation = Annotation("a,b.h", 3, "failure", "x::y", "100%\r\n::error::no ##[error]no")
    assert annotation_command(annotation) == (
        "::error file=a%2Cb.h,line=3,title=x%3A%3Ay::100%25%0D%0A::error::no ## [error]no"
    )
    assert notice_command("warning", "a\n###[group]") == "::warning::a%0A### [group]"
