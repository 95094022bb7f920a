"""An error in the project's own template leads with the line that the pull request changed."""

from pathlib import Path

import pytest

from tests.logs.reading import read

TOOLS = Path(__file__).parent.parent / "logs/fixtures/tools"
ADDS_LINE_3 = "@@ -1,3 +1,3 @@\n a\n-b\n c\n+d"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("changed", "place"),
    [
        ({"src/use.cpp": ""}, ("src/use.cpp", 3)),
        ({"src/gear.h": ""}, ("src/gear.h", 1)),
        ({"src/gear.h": ADDS_LINE_3, "src/use.cpp": ADDS_LINE_3}, ("src/use.cpp", 3)),
        ({"src/gear.h": "@@ -1 +1 @@\n-a\n+b", "src/use.cpp": ADDS_LINE_3}, ("src/gear.h", 1)),
    ],
)
def test_the_changed_line_leads_and_the_other_is_shown(github, act, compiler, changed, place):
    run = github.add_run(github.add_pull(files=list(changed), patches=changed))
    log = (TOOLS / f"{compiler}-own-template.log").read_text(encoding="utf-8").splitlines()
    run.add_job("build", "failure", output="".join(f"{line.partition('Z ')[2]}\n" for line in log[5:-3]))
    step = act(run)
    (failure,) = step.report["failures"]
    assert (failure["error"]["file"], failure["error"]["line"]) == place
    assert "at `src/gear.h:1`, in a template instantiated at `src/use.cpp:3`" in step.summary
    (annotation,) = github.check_runs[0]["annotations"]
    assert (annotation["path"], annotation["start_line"]) == place


def test_gccs_reason_for_rejecting_a_candidate_is_no_error():
    (finding,) = read((TOOLS / "gcc-rejected-candidate.log").read_bytes()).findings
    assert "no matching function" in finding.message
