"""Reports built by hand, so that these tests do not depend on the analysis."""

import itertools
import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

from bot.analysis.resolve.pairing import Comparison
from bot.analysis.verdict import outcome_of
from bot.model.diagnosis import Condition, Diagnosis, Failure, Gaps, Novelty, SkippedSuite, Title
from bot.model.log import CacheUse, Case, Category, Counts, Finding, Outcome, Selection, Target
from bot.model.report import Notice, Report, Topic, Verdict
from bot.model.run import Run, Status
from bot.model.timing import Cost, RunnerCost, Sharding, Share, Slowdown, SlowerJob, SlowerTest, Timing
from tests.support import make_job, make_run, make_test_run

REPOSITORY = "https://github.com/acme/widgets"
RUN = f"{REPOSITORY}/actions/runs/7"
COMPILERS = [("gcc", "8"), ("gcc", "9"), ("gcc", "12"), ("clang", "14"), ("clang", "16")]

FRAGMENTS = [
    *"`*_~[]()<>!#@$&|\\:;-+=^.,/{}\"' \t\n\xa0a1é🙂",
    *("  ", "    ", "```", "~~~", "---", "**", "1.", "2)", "- ", "> ", "| --- |", "[x]", "[^1]", "]: ", "]("),
    *(
        "<b>",
        "</details>",
        "<!--",
        "-->",
        "<a@b.c>",
        "&amp;",
        "&#35;",
        "vector<int>",
        "::error::",
        "##[error]",
    ),
    *(
        "@octocat",
        "#12",
        "GH-3",
        "a/b#4",
        ":smile:",
        "$x$",
        "http://a.b",
        "www.",
        "a.b",
        "deadbeef1",
        "snake_case",
    ),
]
# What the site acts on after the parser: mentions, issues, commits, emoji, maths and addresses.
LIVE_ON_GITHUB = re.compile(r"@\w|#\d|GH-\d|\b[0-9a-f]{7,40}\b|:[a-z0-9_+-]+:|\$|://|www\.", re.ASCII)

ERROR = Finding(
    Category.COMPILE,
    "'remove_cvref_t' is not a member of 'std'",
    "src/util_type.h",
    212,
    "In file included from src/sort.cpp:3:\n"
    "src/util_type.h:212:20: error: 'remove_cvref_t' is not a member of 'std'\n"
    "  212 | using bare = std::remove_cvref_t<T>;",
)
BROKEN_TEST = Finding(
    Category.TEST, "Expected 3, got 4", excerpt="Expected 3, got 4", test="Sort/vector<int>"
)


def make_report(jobs, failures=(), verdict=None, gaps=None, timing=None, fixed=(), run=None, **fields):
    counts = {status: sum(result.job.status is status for result in jobs) for status in Status}
    tests = [result.tests for result in jobs if result.tests]
    head = make_run(jobs, **run or {})
    return Report(
        verdict or (Verdict.FAILED if counts[Status.FAILED] else Verdict.PASSED),
        head.run,
        tuple(jobs),
        counts,
        sum(tests, Counts()) if tests else None,
        Diagnosis(tuple(failures), fixed=tuple(fixed), gaps=gaps or Gaps()),
        timing or Timing(),
        **{"runs": (outcome_of(Comparison(head)),)} | fields,
    )


def matrix_jobs(finding_of=lambda axes: None):
    jobs = []
    for number, (cuda, (compiler, version), std) in enumerate(
        itertools.product(["11.1", "12.1"], COMPILERS, ["11", "17", "20"]), 1
    ):
        axes = {"cuda": cuda, "compiler": compiler, "compiler_version": version, "std": std}
        finding = finding_of(axes)
        outcomes = {"a": Outcome.PASSED, "b": Outcome.FAILED if finding else Outcome.PASSED}
        jobs.append(
            make_job(
                f"CUDA{cuda} {compiler}{version} C++{std}",
                axes,
                [finding] if finding else [],
                test_runs=[] if finding is ERROR else [make_test_run(outcomes)],
                id=number,
                seconds=48.0 if finding is ERROR else 900.0 + 20 * number,
                url=f"{RUN}/job/{number}",
            )
        )
    return jobs


def green_report():
    run = {"head_sha": "abc1234" + "0" * 33, "repository_url": REPOSITORY, "url": RUN, "workflow": "CI"}
    return make_report(matrix_jobs(), timing=Timing(wall_seconds=1560, job_seconds=36300), run=run)


def failing_report():
    def finding_of(axes):
        if axes["compiler"] == "gcc" and axes["compiler_version"] != "12" and axes["std"] == "11":
            return ERROR
        return BROKEN_TEST if list(axes.values()) == ["12.1", "clang", "16", "20"] else None

    jobs = matrix_jobs(finding_of)
    old_gcc = {"compiler": ("gcc",), "compiler_version": ("8", "9"), "std": ("11",)}
    failures = [
        Failure(
            Title("Compile error in ", "src/util_type.h:212", is_place=True),
            ERROR,
            (1, 4, 16, 19),
            Novelty.NEW,
            Condition("gcc ≤ 9 with C++11", True, (old_gcc,), 4, 4, "gcc 12, clang and C++17 or later"),
            source_url=f"{REPOSITORY}/blob/abc1234/src/util_type.h#L212",
            job_url=f"{RUN}/job/1",
            touched=True,
            reproduce="ninja sort.o",
        ),
        Failure(
            Title("", "Sort/vector<int>", " fails"),
            BROKEN_TEST,
            (30,),
            Novelty.ON_BASE,
            tests=("Sort/vector<int>",),
            job_url=f"{RUN}/job/30",
            base_job_url=f"{REPOSITORY}/actions/runs/6/job/99",
            reproduce="ctest -R '^Sort/vector<int>$'",
        ),
    ]
    slow = Condition("clang 14 with C++20", True, (), 2, 2)
    slower = (SlowerJob(12, 1140, 570), SlowerJob(27, 1440, 720))
    timing = Timing(
        wall_seconds=1560,
        base_wall_seconds=1320,
        job_seconds=32092,
        failed_seconds=1692,
        cost=Cost(545, 3.27, free=True),
        slowdowns=(Slowdown(slower, 2.0, slow, CacheUse("sccache", 1, 9), CacheUse("sccache", 9, 1)),),
    )
    return make_report(
        jobs,
        failures,
        gaps=Gaps((SkippedSuite("Fft", 40), SkippedSuite("Legacy", 3, on_base=True))),
        timing=timing,
        fixed=[
            Failure(Title("Link error: undefined reference to 'scan'"), Finding(Category.LINK, "scan"), (98,))
        ],
        run={"head_sha": "abc1234" + "0" * 33, "repository_url": REPOSITORY, "url": RUN, "workflow": "CI"},
        base=Run((), branch="main", head_sha="def5678" + "0" * 33),
    )


def report_of_text(text, jobs=4, causes=2, url=RUN):
    """Every section at once, with `text()` wherever someone else chooses the words."""
    row, column = text() + "r", text() + "c"
    results = [
        make_job(
            text(),
            {row: f"{n % 40}{text()}", column: ("a", "b")[n % 2]} if n else {},
            status=Status.FAILED if n < max(2, causes) else list(Status)[n % len(Status)],
            id=n,
            url=url,
        )
        for n in range(jobs)
    ]
    ids = tuple(range(jobs))

    def failure(n):
        finding = Finding(Category.COMPILE, text(), text(), 3, f"{text()}\n{text()}", test=text())
        condition = Condition(text(), True, (), 1, 1, text()) if n % 2 == 0 else None
        return Failure(
            Title(text(), text()), finding,
            ids[n % jobs :][:50], Novelty.ON_BASE, condition, (text(), text()), text(),
            source_url=url, job_url=url, base_job_url=url, reproduce=text(), rerun=text(),
        )  # fmt: skip

    shares = (Share(text(), 1.0, 1),)
    timing = Timing(
        wall_seconds=600,
        base_wall_seconds=60,
        last_jobs=ids[:3],
        by_step=shares,
        cost=Cost(1, 1.0, by_runner=(RunnerCost(text(), 1, 1, None), RunnerCost(text(), 1, 1, 1.0))),
        slowdowns=(Slowdown((SlowerJob(0, 2, 1),), 2.0, cache=CacheUse("ccache", 0, 0)),),
        slower_tests=(SlowerTest(text(), 2, 1, (0,)),),
        slowest_tests=shares,
        slowest_suites=shares,
        shardings=(Sharding(text(), 0, ((1, 2.0), (2, 1.0)), 1.5),),
    )
    return make_report(
        results,
        map(failure, range(causes)),
        gaps=Gaps((SkippedSuite(text(), 2),), (text(),), (text(),), (text(),), ids[:1], ids, unread_jobs=ids),
        timing=timing,
        fixed=[failure(0)],
        run={"head_sha": text(), "workflow": text(), "url": url, "repository_url": url},
        base=Run((), branch=text(), url=url),
        targets=(Target(text(), Outcome.PASSED, cases=(Case(text(), Outcome.PASSED, 1.0, 1, text()),)),),
        selection=Selection(text(), 1, ((text(), 1),), (text(),), (text(),), True, text()),
        notices=(Notice(Topic.EVIDENCE, text()), Notice(Topic.POSTING, text())),
    )


class Page(HTMLParser):
    """Markdown as GitHub's parser reads it, with raw HTML let through so that it would show."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.text, self.prose, self._open = [], [], "", [], []
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._open += [tag] if tag != "br" else []
        self.links += [value for name, value in attributes if name == "href"]

    def handle_endtag(self, tag):
        if tag != "br":
            assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data
        if "code" not in self._open:
            self.prose.append(data)
