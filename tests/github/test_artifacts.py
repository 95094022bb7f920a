import pytest

from bot.github import artifacts
from bot.github.artifacts import download_artifacts
from bot.model.run import Run
from tests.fake_github import Fault


@pytest.fixture
def run(github):
    return github.add_run()


@pytest.fixture
def download(github, api, run, tmp_path):
    def download(*globs):
        into = tmp_path / "a" / "into"
        files, notices = download_artifacts(api, github.repository, Run((), id=run.id), globs or ["*"], into)
        assert sorted(files) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
        return {file.relative_to(into).as_posix(): file.read_text() for file in files}, notices

    return download


def test_matching_artifacts_are_unpacked_and_the_newest_of_a_name_wins(run, download):
    for number in range(100):
        run.add_artifact(f"binary-{number}", {"a.out": ""})
    run.add_artifact("junit-gcc", {"old.xml": "old"})
    run.add_artifact("junit-gcc", {"sub/": "", "sub/new.xml": "new"})
    run.add_artifact("junit-raw.xml", b"not zipped")
    files, notices = download("junit-*", "typo")
    assert files == {"junit-gcc/sub/new.xml": "new", "junit-raw.xml/junit-raw.xml": "not zipped"}
    assert notices == ["No artifact of this run matches `typo`."]


@pytest.mark.parametrize("path", ["../../x", "/x", "..\\..\\x", "C:\\x", "./x", ".\x01./x"])
def test_no_path_leads_out_of_the_folder(run, download, path):
    run.add_artifact("../results", {path: "text"})
    assert download() == ({"results/x": "text"}, [])


def test_a_very_deep_path_keeps_its_end(run, download):
    run.add_artifact("results", {"a/" * 1500 + "x": "text"})
    assert download() == ({"results/" + "a/" * 49 + "x": "text"}, [])


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.CUT_SILENTLY, Fault.EXPIRED_LINK], ids=str)
def test_a_broken_download_is_tried_again(github, run, download, fault):
    run.add_artifact("results", {"a.xml": "text"})
    github.fail(fault, "/blob/")
    assert download() == ({"results/a.xml": "text"}, [])


@pytest.mark.parametrize(
    ("content", "expired", "reason"),
    [
        ({"a": "text"}, True, "expired"),
        (b"PK\x03\x04 and no more", False, "cannot be used"),
        ({"a": "file", "a/b": "in a file"}, False, "could not be unpacked"),
    ],
)
def test_a_bad_artifact_spares_the_others(run, download, content, expired, reason):
    run.add_artifact("bad", content, expired)
    run.add_artifact("good", {"a.xml": "text"})
    files, (notice,) = download()
    assert files == {"good/a.xml": "text"}
    assert "`bad`" in notice and reason in notice


@pytest.mark.parametrize("limit", ["MAX_ARTIFACT_BYTES", "MAX_TOTAL_BYTES", "MAX_TOTAL_FILES"])
def test_nothing_past_a_limit_is_unpacked(run, download, monkeypatch, limit):
    monkeypatch.setattr(artifacts, limit, 1)
    run.add_artifact("big", {"a": "text", "b": "text"})
    files, (notice,) = download()
    assert not files and "limit" in notice


def test_many_problems_make_few_notices(run, download):
    for number in range(10):
        run.add_artifact(str(number), {}, expired=True)
    assert download()[1][3:] == ["7 more artifacts went unread."]


def test_a_missing_permission_is_a_notice(github, download):
    del github.permissions["actions"]
    assert "`actions: read`" in download()[1][0]
