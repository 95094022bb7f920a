"""A linter's failure names the tool, every file, and the command that fixes them."""

from pathlib import Path

import pytest

from tests.logs.test_blame import job, script
from tests.support import ci_verdict, json_report

TOOLS = Path(__file__).with_name("fixtures") / "tools"
BOTH = ("src/a.cpp", "src/b.h")
HUNK = ["--- a/src/a.cpp", "+++ b/src/a.cpp", "@@ -1,400 +1,400 @@"]


@pytest.mark.parametrize(
    ("name", "tool", "files", "fix"),
    [
        ("clang-format-dry-run", "clang-format", BOTH, "clang-format -i src/a.cpp src/b.h"),
        ("clang-format-git-diff", "clang-format", BOTH, "clang-format -i src/a.cpp src/b.h"),
        ("clang-format-diff-u", "clang-format", BOTH, "clang-format -i src/a.cpp src/b.h"),
        ("generated-file-diff", "diff check", ["docs/ops.md"], None),
        ("cppcheck-two-files", "cppcheck", ["src/a.cpp", "src/b.cpp"], None),
        ("typos", "typos", ["README.md", "src/a.cpp"], "typos --write-changes README.md src/a.cpp"),
        ("pre-commit-own-hook", "licence", ["src/a.cpp"], "pre-commit run --all-files licence"),
    ],
)
def test_a_linter_is_one_failure(name, tool, files, fix):
    (failure,) = json_report(TOOLS / f"{name}.log")["failures"]
    assert failure["title"].startswith(f"{tool} fails in {files[0]}")
    assert (failure["files"], failure["fix"]) == (list(files), fix)


def test_the_report_lists_the_files_and_the_fix_of_each_hook():
    text = ci_verdict("report", TOOLS / "pre-commit-hooks.log", "-f", "markdown").stdout
    assert "Files: `README.md` and `src/a.cpp`." in text
    assert all(f"pre-commit run --all-files {hook}" in text for hook in ("clang-format", "codespell"))


def test_a_long_diff_explains_the_step_that_ends_in_it():
    result = job(script(*HUNK, *["-int  gear_with_a_long_name;"] * 400, *["+int gear;"] * 400))
    assert result.findings[0].files == ("src/a.cpp",)


def test_a_diff_that_the_step_went_on_from_is_not_its_error():
    result = job(script(*HUNK, "-a", "+b", *["Uploading one more part"] * 200, "error: no such bucket"))
    assert [(f.message, f.files) for f in result.findings] == [("no such bucket", ())]


def test_a_file_is_never_an_option_of_the_fix():
    (finding,) = job(script("-rf.md:1: teh ==> the")).findings
    assert finding.fix == ("codespell", "--write-changes", "./-rf.md")


def test_a_hooks_output_ends_with_its_step():
    hook = ["Headers......Failed", "- hook id: headers", "- exit code: 1", "src/a.cpp"]
    (finding,) = job(script(*hook), script("docs/b.md: uploaded", code=0)).findings
    assert (finding.message, finding.files) == ("headers failed", ("src/a.cpp",))


def scripted(command, *lines):
    return [line.replace("./ci.sh", command) for line in script(*lines)]


@pytest.mark.parametrize(
    ("command", "output", "files"),
    [
        (
            "git diff --stat --exit-code",
            [" src/a.cpp | 2 +-", " src/b.h   | 1 +", " 2 files changed, 2"],
            BOTH,
        ),
        ("git status --porcelain", [" M src/a.cpp", " M src/b.h", "Error: these need formatting"], BOTH),
        ("git status", ["\tmodified:   src/a.cpp", "\tmodified:   src/b.h", "", "no changes added"], BOTH),
        ("diff $f -", ["Checking src/a.cpp", "3c3", "< int  a;", "---", "> int a;"], ("src/a.cpp",)),
        ("git status -s; ./deploy", [" M src/a.cpp", "error: no such bucket"], ()),
        ("git pull; ./deploy", [" src/a.cpp | 2 +-", " 1 file changed, 1 insertion(+)"], ()),
    ],
)
def test_a_list_of_changed_files_counts_where_the_step_ends_on_it(command, output, files):
    finding = job(scripted(f"clang-format -i src/*; {command}", *output)).findings[0]
    assert (finding.files, finding.fix) == (files, files and ("clang-format", "-i", *files))


@pytest.mark.parametrize(
    ("output", "files"),
    [
        (["These files are not formatted:", "  - src/a.cpp", "  - src/b.h", "Run clang-format."], BOTH),
        (["clang-format 18.1", "ERROR: ./src/a.cpp needs formatting", "'src/b.h' needs formatting"], BOTH),
        ([*HUNK, "-int  a;", "+int a;", "Please run clang-format"], ("src/a.cpp",)),
        (["clang-format: src/a.cpp is correctly formatted", "error: no such bucket"], ()),
    ],
)
def test_a_projects_own_format_script(output, files):
    finding = job(script(*output)).findings[0]
    assert (finding.files, finding.fix) == (files, files and ("clang-format", "-i", *files))


@pytest.mark.parametrize(
    ("run", "lines", "tool", "files"),
    [
        (
            "./ci.sh",
            ["a.yml", "  1:1   warning  no start  (start)", "  2:1   error    twice  (keys)"],
            "yamllint",
            ["a.yml"],
        ),
        (
            "./ci.sh",
            ["##[group]a.yml", "##[warning]1:1 [start] none", "##[error]2:1 [keys] twice"],
            "yamllint",
            ["a.yml"],
        ),
        (
            "cppcheck --template=vs .",
            ["a.c(3): error: Leak", "b.c(1): error: Leak"],
            "cppcheck",
            ["a.c", "b.c"],
        ),
        ("cd doc\ndoxygen", ["a.h:5: error: unbalanced grouping commands"], "doxygen", ["a.h"]),
        ("nvcc -c a.cu\ndoxygen", ["a.cu(5): error: expected a type"], "compiler", []),
        ("./ci.sh", ["a.c:2:9: warning: Pass 's' by reference. [passedByValue]"], "cppcheck", ["a.c"]),
    ],
)
def test_a_linter_is_known_by_its_layout_or_by_the_script(run, lines, tool, files):
    (finding,) = job(script(*lines, run=run)).findings
    assert (finding.tool, list(finding.files)) == (tool, files)
