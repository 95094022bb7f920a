import itertools

import pytest
from msgspec.structs import replace

from bot.logs.runners import FRAMEWORKS
from bot.model.diagnosis import Novelty
from bot.model.log import Category, Finding, Log, LogState, Outcome
from bot.model.run import Status, Step
from tests.diagnosis.cases import bare_failure, compile_error, diagnose_jobs, failed_test
from tests.support import make_job, make_test_run

TOOLS = ("gcc", "clang", "nvcc", "msvc")
# Each row is one error in the words of those four.
WORDINGS = [
    (
        "‘span’ is not a member of ‘std’; did you mean ‘tan’?",
        "no member named 'span' in namespace 'std'",
        'namespace "std" has no member "span"',
        "C2039: 'span': is not a member of 'std'",
    ),
    (
        "‘optional’ in namespace ‘std’ does not name a template type",
        "no template named 'optional' in namespace 'std'",
        'namespace "std" has no member "optional"',
        'C2039: "optional" ist kein Member von "std".',
    ),
    (
        "static assertion failed: T must be trivial",
        "static assertion failed due to requirement 'is_trivial<Box<int>>::value': T must be trivial",
        'static assertion failed with "T must be trivial"',
        "C2338: static_assert failed: 'T must be trivial'",
    ),
    (
        "tbb/task.h: No such file or directory",
        "'tbb/task.h' file not found",
        'cannot open source file "tbb/task.h"',
        "C1083: Cannot open include file: 'tbb/task.h': No such file or directory",
    ),
    (
        "cannot convert ‘Box<int>’ to ‘int’",
        "no matching function for call to 'resize'",
        'no suitable conversion function from "Box<int>" to "int" exists',
        "C2664: 'void resize(int)': cannot convert argument 1 from 'Box<int>' to 'int'",
    ),
    (
        "unused variable ‘count’ [-Werror=unused-variable]",
        "unused variable 'count' [-Werror,-Wunused-variable]",
        'variable "count" was declared but never referenced',
        "C4101: 'count': unreferenced local variable",
    ),
    (
        "the value of ‘n’ is not usable in a constant expression",
        "constexpr variable 'k' must be initialized by a constant expression",
        "expression must have a constant value",
        "C2131: expression did not evaluate to a constant",
    ),
]
PATHS = ("src/view.h", "/home/ci/repo/src/view.h", "../../src/view.h", "D:/a/repo/repo/src/view.h")


def causes(*findings_by_job, **job):
    jobs = [make_job(f"job {n}", findings=findings, **job) for n, findings in enumerate(findings_by_job)]
    return diagnose_jobs(jobs).failures


@pytest.mark.parametrize("wordings", WORDINGS)
def test_four_compilers_wordings_are_one_cause(wordings):
    errors = [compile_error(m, path, tool=tool) for m, path, tool in zip(wordings, PATHS, TOOLS, strict=True)]
    for order in itertools.permutations(errors):
        (failure,) = causes(*([error] for error in order))
        assert str(failure.title) == "Compile error in src/view.h:12"


def test_different_errors_at_one_line_stay_apart_in_any_two_compilers():
    for one, other in itertools.permutations(WORDINGS, 2):
        for (a, tool_a), (b, tool_b) in itertools.product(
            zip(one, TOOLS, strict=True), zip(other, TOOLS, strict=True)
        ):
            if "kein Member" not in a + b:
                assert len(causes([compile_error(a, tool=tool_a)], [compile_error(b, tool=tool_b)])) == 2, (
                    a,
                    b,
                )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            compile_error("invalid use of 'Box<int, Pair<a, b> >'"),
            compile_error("invalid use of 'Box<char>'"),
        ),
        (
            compile_error("-1 is out of range for this enumeration [-Wenum-conversion]"),
            compile_error("-1 is out of range for the enumeration 'Unit' [-Werror,-Wenum-conversion]"),
        ),
        (failed_test("Sizes/Sort.Stable/0", "got 1"), failed_test("Sizes/Sort.Stable/big", "got none")),
        (
            failed_test("Sort.A", "heap-buffer-overflow at 0x6020000000f4"),
            failed_test("Map.B", "heap-buffer-overflow at 0x603000000010"),
        ),
        (bare_failure("test_sort[1]"), bare_failure("test_sort[2]")),
        (
            Finding(Category.LINK, "undefined reference to `geo::area(int)'", "src/main.cpp"),
            Finding(
                Category.LINK,
                'LNK2019: unresolved external symbol "int __cdecl geo::area(int)" (?area@geo@@YAHH@Z)',
            ),
        ),
        (
            Finding(Category.LINK, "undefined symbol: area"),
            Finding(Category.LINK, "LNK2019: unresolved external symbol area referenced in function main"),
        ),
        (
            Finding(Category.INFRA, "Timed out after 3001 ms"),
            Finding(Category.INFRA, "Timed out after 3017 ms"),
        ),
    ],
)
def test_one_error_is_one_cause(one, other):
    assert len(causes([one], [other])) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (compile_error(line=12), compile_error(line=90)),
        (compile_error(file="cub/config.h"), compile_error(file="thrust/config.h")),
        (compile_error("expected ';' before 'x'"), compile_error("expected ')' before 'y'")),
        (compile_error("cannot convert 'A' to 'int'"), compile_error("cannot convert 'B' to 'char'")),
        (compile_error("'a' is shadowed [-Wshadow]"), compile_error("'b' is shadowed [-Wshadow]")),
        (failed_test("Sort.A", line=10), failed_test("Sort.B", line=20)),
        (bare_failure("sort"), bare_failure("map")),
        (bare_failure("sort", "Timeout"), bare_failure("sort", "SegFault")),
        (
            Finding(Category.LINK, "undefined symbol: a::f()"),
            Finding(Category.LINK, "undefined symbol: b::f()"),
        ),
    ],
)
def test_different_errors_are_two_causes(one, other):
    assert len(causes([one], [other])) == 2


def test_unrecognised_failures_merge_only_by_step_and_last_words():
    def job(step, said):
        tail = f"{said}\nmake: *** [all] Error 2\nProcess completed with exit code 2."
        finding = Finding(Category.OTHER, "Process completed with exit code 2.", excerpt=tail, generic=True)
        return make_job(step + said, findings=[finding], steps=(Step(3, step, Status.FAILED),))

    jobs = [
        job("Build", "bad schema 1"),
        job("Build", "bad schema 2"),
        job("Build", "no licence"),
        job("Pack", "no licence"),
    ]
    assert [len(failure.jobs) for failure in diagnose_jobs(jobs).failures] == [2, 1, 1]


def in_unit(message, line, file="src/view.h", code="", target="main.o"):
    return compile_error(message, file, line, excerpt=f"error: {message}\n {line} | {code}", target=target)


TYPENAME = in_unit("need 'typename' before 'T::size'", 8, code="using Size = T::size;")
CASCADE = [
    in_unit("'Size' does not name a type", 20, code="Size total = 0;"),
    in_unit("expected ';' before 'return'", 23),
    in_unit("'total' was not declared in this scope", 40),
    in_unit("invalid use of 'void'", 90, "src/main.cpp"),
]


def test_follow_on_errors_fold_into_the_first_across_a_translation_unit():
    (failure,) = causes([TYPENAME], [TYPENAME, *CASCADE])
    assert (failure.finding, failure.more_errors) == (TYPENAME, 4)


@pytest.mark.parametrize(
    "other",
    [
        in_unit("'typo' was not declared in this scope", 200),
        in_unit("static assertion failed: too big", 5, "src/main.cpp"),
        in_unit("invalid use of 'void'", 7, "src/io.cpp", target="io.o"),
    ],
)
def test_an_error_of_its_own_stays_apart_from_a_cascade(other):
    assert [failure.finding for failure in causes([TYPENAME, *CASCADE, other])] == [TYPENAME, other]


def test_an_error_that_another_compiler_reports_unprovoked_is_no_follow_on():
    assert len(causes([TYPENAME, *CASCADE], [TYPENAME, CASCADE[-1]])) == 2


def test_a_dozen_different_errors_in_one_job_are_a_dozen_causes():
    assert len(causes([in_unit(f"'v{n}' was not declared in this scope", n) for n in range(1, 13)])) == 12
    assert len(causes([failed_test(f"Sort.Case{n}", line=n) for n in range(1, 13)])) == 12


def test_one_mistake_repeated_in_a_file_is_one_cause():
    assert len(causes([compile_error(line=line) for line in (12, 50, 90)])) == 1


def test_a_job_can_have_several_causes():
    everywhere, elsewhere, narrower = (
        compile_error(),
        compile_error("no 'read'", file="src/io.h"),
        compile_error("no 'x'", line=200),
    )
    found = causes([everywhere, elsewhere, narrower], [everywhere, elsewhere])
    assert [failure.finding for failure in found] == [everywhere, elsewhere, narrower]


def test_a_new_error_never_folds_into_an_old_one():
    old = [TYPENAME, *CASCADE]
    new = in_unit("expected ')' before 'x'", 24)
    diagnosis = diagnose_jobs([make_job("a", findings=[*old, new])], [make_job("a", findings=old)])
    assert [(f.finding, f.novelty) for f in diagnosis.failures] == [
        (new, Novelty.NEW),
        (old[0], Novelty.ON_BASE),
    ]
    assert not diagnosis.excused_jobs


@pytest.mark.parametrize(("suites", "expected"), [(3, 3), (600, 1)])
def test_thousands_of_failing_tests_are_a_few_causes(suites, expected):
    found = causes([bare_failure(f"Suite{n % suites}.Test{n}") for n in range(6000)])
    assert len(found) == expected
    assert sum(len(failure.tests) for failure in found) == 6000


def test_parameterised_cases_are_titled_by_their_test():
    (failure,) = causes([failed_test(f"Sizes/Sort.Stable/{n}", f"got {n}") for n in range(12)])
    assert str(failure.title) == "12 cases of Sort.Stable fail"


@pytest.mark.parametrize(
    ("runner", "name", "family"),
    [
        ("gtest", "Types/Sort/3.Stable", "Sort.Stable"),
        ("ctest", "DFT/RT/Sizes/Sort.Stable/8  # GetParam() = 4", "Sort.Stable"),
        ("ctest", "Sort.Stable<unsigned int>", "Sort.Stable"),
        ("ctest", "cub/sort.cpp17", "cub/sort.cpp17"),
        ("pytest", "tests/test_a.py::test_b[1-x]", "tests/test_a.py::test_b"),
        ("boost", "suite/sorts/_2", "suite/sorts"),
        ("catch2", "sorts - float", "sorts"),
        ("lit", "LLVM :: a.dir/b.ll", "LLVM :: a.dir/b.ll"),
    ],
)
def test_a_family_is_a_name_without_parameters(runner, name, family):
    assert FRAMEWORKS[runner].family_of(name) == family


def test_tests_that_were_never_built_follow_from_the_compile_error():
    target = replace(bare_failure("//a:b", "FAILED TO BUILD"), framework=FRAMEWORKS["bazel"])
    (failure,) = causes([compile_error(), bare_failure("sort", "Not Run"), target])
    assert failure.finding.category is Category.COMPILE


def test_failed_tests_past_the_limit_on_findings_still_count():
    run = make_test_run({f"t{n}": Outcome.FAILED for n in range(500)})
    log = Log(LogState.READ, test_runs=(run,), findings_cut=True)
    (failure,) = causes([bare_failure(f"t{n}") for n in range(20)], log=log)
    assert str(failure.title) == "500 tests fail, such as t0"


def test_the_symbols_that_one_program_lacks_are_one_cause():
    missing = [
        Finding(Category.LINK, f"undefined symbol: {name}", target="demo") for name in ("open", "shut")
    ]
    assert len(causes(missing, missing)) == 1
    assert len(causes(missing, missing[:1])) == 2


def test_a_missing_device_is_one_cause_whichever_test_met_it():
    errors = [
        Finding(Category.INFRA, f"CUDA error at test/{t}.cu:4: no device", test=t) for t in ("fill", "sum")
    ]
    assert len(causes(errors)) == 1


def test_the_cases_of_one_test_program_have_titles_of_their_own():
    found = causes([failed_test("unit", case=case, line=line) for case, line in (("A.x", 5), ("B.y", 9))])
    assert [str(failure.title) for failure in found] == ["Test unit fails in A.x", "Test unit fails in B.y"]
