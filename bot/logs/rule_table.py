"""Every error that one pattern recognises. Of several that match, the higher rank wins, then the first."""

from bot.logs.rules import Rule, any_of
from bot.logs.state import Rank
from bot.logs.tools.places import C_EXTENSION, MAKE
from bot.model.log import JOB_TIME_LIMIT, Category

_MESSAGE = r"(?P<message>.+)"
_LINE = r"(?P<line>\d{1,9})"
_FILE = r"(?P<file>(?:[A-Za-z]:)?[^:\n]{1,500}+)"
_FOLDER = r"(?:(?:[A-Za-z]:)?[^:\n]{0,300}?[/\\-])?"  # Or a cross compiler's prefix.
_VERSION = r"(?:-[\d.]++)?(?:\.exe)?"

_PLACE = rf"{_FILE}:{_LINE}(?::\d++)?"
_C_PLACE = rf"(?=.{{1,500}}?{C_EXTENSION}:){_PLACE}"
_FILE_AHEAD = r"(?=(?P<file>(?:[A-Za-z]:)?[^\s:]++))"  # For plain text that overlaps the file's name.
_SNIPPET = r"(?:\n.*\n[\s|~]*+\^.*)?"  # A quoted line and its caret.
_MARGINS = r"(?:\n[\s\d]*+[|│╰].*)*"
_ARROW = rf"\n\s*+(?:-->|╭▸) {_FILE}(?::{_LINE}.*)?${_MARGINS}"
_DOXYGEN = ".*" + any_of(
    " is not documented",
    " are not documented",
    " of command @param",
    "unable to resolve ",
    "explicit link request to ",
    "Found unknown command ",
    "documented symbol '",
    "(warning treated as error",
    " has documented return type",
    " has @param documentation",
    "Unsupported xml/html tag",
    "end of comment block while",
    "no matching class member found",
    "no matching file member found",
)

_DRIVER = (
    rf"(?:{_FOLDER}(?:g?cc|[cg]\+\+|cc1(?:plus)?|lto1|(?:amd)?clang\d*+(?:\+\+|-cl)?|hipcc|ic[px]x?c?"
    rf"|nvc\+\+|gfortran){_VERSION}|<command[- ]line>) ?"
)
_DRIVER_ERROR = rf"{_DRIVER}<<: error|: fatal error>>(?>(?: ?: )?)"
_DRIVER_STATUS = r"command failed|unable to execute|died (?:due to|with)|signal|Segmentation|aborted due to"
_DRIVER_SUMMARY = r"(?:linker|frontend) command failed|Compiler killed"
_LINKING = r"(?:linker|-link command|\bl?ld\b|\.(?:a|o|so|lib|obj|dylib)(?:'$|: No such file))"

_LINKER = rf"{_FOLDER}(?:ld(?:64)?(?:\.\w++)?|lld(?:-link)?|mold){_VERSION}"
# The end of a linker's name, for messages with no label.
_BARE_LINKER = rf"(?={_LINKER}:)(?>.*?<<ld: |/ld:|ld.exe: |ld.bfd: |ld.gold: |lld-link: >>) ?"
_LINK_DETAILS = r"(?:\n\s*+(?:\d++>)?>>> .*)*"
# LLD names a place twice, the second time with its folder.
_LINK_PLACE = (
    r">>> (?:referenced by |defined at )?(?:.*\((?=.*:\d+\)$))?"
    rf"(?P<file>(?:[A-Za-z]:)?[^:()]{{1,500}}+):{_LINE}(?:[:)]|$)"
)
# Warnings, CMake's probes, and references, which `linkers` reads.
_NO_LINK_ERROR = (
    r"(?:^|: )(?:warning|note)\b|cmTC_|: (?:undefined reference|multiple definition|relocation R_)"
)

_MESON_PLACE = rf"(?P<file>[^|\n]*?meson(?:\.build|\.options|_options\.txt)):{_LINE}:\d++"
_TWO_MORE_LINES = r"(?:\n(?!##\[|A full log) *+\S.*)*"

# A remark, a value that a test compares, or a command's echo.
_HARMLESS = (
    r"(?i:\b(?:warn|\w{0,10}warning|skip(?:ped|ping)?|ignor(?:ed|ing))\b(?![./])|fall(?:ing)? ?back|inotify)"
    r"|: (?:note:|W )|^\+|Test +#\d|^Start +\d|^\[ +(?:RUN|OK) |[\"']No space left|OOMKilled\W++false"
)
# Code, a name, a remark, another tool's message, or no error at all.
_NO_GPU_FAILURE = (
    r"(?:cuda|hip)Error(?:_t|s?\b)|(?i:warn|\bnote:|no error|skip|fall(?:ing)? ?back|ignor)"
    r"|(?:cuda|hip)Success\)?$|[;{]$|^\+|^\[ *(?:\d+[/%]|RUN|OK|FAILED)|Test +#\d|^Start +\d|^\d+ - |^\S++$"
    r"|PASS|what\(\):|Assertion [`']|terminat(?:e called|ing)|[\d)] ?: (?:fatal )?error|^========= "
    r"|\b(?:case|return|if) .*NoDevice|[=!]= ?\w+NoDevice"
)
_SOURCE_LINE = (
    rf"(?<![\w./\\+-])(?P<file>(?:[A-Za-z]:)?[\w./\\+-]{{1,500}}{C_EXTENSION})"
    rf"(?:[:( ]|['\"]?,? (?:at |in |on )?line:? ){_LINE}"
)


def _phrase(*phrases: str) -> str:
    """Anywhere in the line."""
    return f".*?{any_of(*phrases)}"


# fmt: off
_TABLE = (
    # GitHub's runner stops the job.
    Rule(
        "actions", Category.INFRA,
        "(?:Error: )?(?P<message>" + _phrase(
            "The runner has received a shutdown signal", "lost communication with the server",
            "while awaiting a runner", "was not acquired by Runner", "The hosted runner encountered an error",
            "GitHub Actions has encountered an internal error", "The job was not started because",
            "pod failed to come online", "is unhealthy with phase status",
            "Failed to resolve action download info", "' download has timed out",
        ) + ".*)",
        "##[error]The runner has received a shutdown signal.",
        Rank.FATAL,
    ),
    Rule(
        "actions", Category.INFRA, r"(?:Error: )?(?P<message>.*?<<Failed to download archive '>>.*)",
        "##[error]Failed to download archive 'https://example.org/a.tgz' after 3 attempts.",
        Rank.FATAL, unless_above=r"\b40[134] \(",  # The action does not exist, or is private.
    ),
    Rule(
        "actions", Category.TIMEOUT,
        "(?:Error: )?(?P<message>" + _phrase(
            JOB_TIME_LIMIT, "' has timed out after ", "The action has timed out",
            "Final attempt failed. Timeout of ",
            "Process completed with exit code 124.",  # What the `timeout` command exits with.
        ) + ".*)",
        "##[error]The job has exceeded the maximum execution time of 6h0m0s",
        Rank.FATAL, generic=True,
    ),

    # The machine cannot do the work.
    Rule(
        "machine", Category.INFRA,
        _phrase(
            "no CUDA-capable device is detected", "cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE",
            "CUDA driver version is insufficient", "cudaErrorInsufficientDriver",
            "unsupported display driver / cuda driver combination",
            "CUDA-capable device(s) is/are busy or unavailable", "uncorrectable ECC error encountered",
            "Found no NVIDIA driver on your system", "No CUDA GPUs are available",
            "no ROCm-capable device is detected", "No HIP GPUs are available", "hipErrorNoDevice",
        ),
        "CUDA error: no CUDA-capable device is detected",
        Rank.OVERRIDING, unless=_HARMLESS + r"|[\d)]: error|\b(?:case|return|if) |[=!]= ?\w+NoDevice",
    ),
    Rule(
        "machine", Category.INFRA,
        _phrase(
            "No space left on device", "no space left on device", "not enough space on the disk",
            "Disk quota exceeded", "You don't have enough free space in", "not enough disk space",
            "insufficient disk space", "database or disk is full",
        ),
        "cp: error writing 'a.o': No space left on device",
        Rank.OVERRIDING, unless=_HARMLESS, generic=True,
    ),
    Rule(
        "machine", Category.INFRA,
        _phrase(
            "Killed signal terminated program", "internal compiler error: Killed",
            "unable to execute command: Killed", "terminated with signal 9", "died due to signal 9",
            ".o] Killed", "failed: (Killed)", "virtual memory exhausted", ": out of memory allocating",
            "LLVM ERROR: out of memory", "Catastrophic error: out of memory",
            "catastrophic error: out of memory", ": Memory allocation failure", ": memory exhausted",
            "error C1002:", "error C1060:", "error C1076:", "error C3859:", "error LNK1102:",
            "is out of heap space", "The paging file is too small",
            "fork: Cannot allocate memory", "OOMKilled",
        ),
        "c++: fatal error: Killed signal terminated program cc1plus",
        Rank.OVERRIDING, unless=_HARMLESS, generic=True,
    ),

    Rule(
        "disk", Category.INFRA, r"(?:##\[warning\])?(?P<message><<You are running out of disk space>>)",
        "##[warning]You are running out of disk space. Free space left: 0 MB",
        Rank.HINT,
    ),
    Rule(
        "machine", Category.INFRA,  # A program that writes to a mapped file on a full disk dies of SIGBUS.
        _phrase("Bus error", "SIGBUS", "Input/output error", "IO failure on output stream"),
        "collect2: fatal error: ld terminated with signal 7 [Bus error], core dumped",
        Rank.OVERRIDING, after="disk", unless=_HARMLESS, generic=True,
    ),
    Rule(
        "machine", Category.INFRA,
        r"(?:Process completed|The process '.*' failed|.*did not complete successfully:|.*\*\*\* \[.*\]) "
        r"<<with exit code 137|exit code: 137|Error 137>>\b",
        "##[error]Process completed with exit code 137.",
        Rank.OVERRIDING, generic=True, meaning="Killed, most often for lack of memory:",
    ),

    # Formatters, linters and documentation builds. Their warnings fail a step only under some options.
    Rule(
        "clang-format", Category.OTHER,
        rf"{_PLACE}: error: (?P<message><<code should be clang-formatted>>.*){_SNIPPET}",
        "src/gear.cpp:1:4: error: code should be clang-formatted [-Wclang-format-violations]",
        lines_below=2, lint=True,
    ),
    Rule(
        "clang-format", Category.OTHER,
        rf"{_PLACE}: warning: (?P<message><<code should be clang-formatted>>.*){_SNIPPET}",
        "src/gear.cpp:1:4: warning: code should be clang-formatted [-Wclang-format-violations]",
        Rank.HINT, lines_below=2, lint=True,
    ),
    Rule(
        "clang-tidy", Category.OTHER,
        rf"{_PLACE}: error: (?P<message>.*<<,-warnings-as-errors]|[clang-diagnostic->>.*){_SNIPPET}",
        "src/gear.cpp:1:19: error: use nullptr [modernize-use-nullptr,-warnings-as-errors]",
        lines_below=2, lint=True,
    ),
    Rule(
        "clang-tidy", Category.OTHER,
        rf"{_PLACE}: warning: (?P<message>.*" + any_of(
            " [bugprone-", " [cert-", " [clang-analyzer-", " [clang-diagnostic-", " [concurrency-",
            " [cppcoreguidelines-", " [google-", " [hicpp-", " [llvm-", " [misc-", " [modernize-",
            " [performance-", " [portability-", " [readability-",
        ) + rf".*\])${_SNIPPET}",
        "src/gear.cpp:1:19: warning: use nullptr [modernize-use-nullptr]",
        Rank.HINT, lines_below=2, lint=True,
    ),
    Rule(
        "cppcheck", Category.OTHER,  # Its checks' names are in camel case.
        rf"{_C_PLACE}<<: error: >>(?P<message>.* \[(?:[a-z]++[A-Z]\w*+|uninit\w++|memleak|zerodiv|dealloc\w++"
        rf"|ctu\w++)\])${_SNIPPET}",
        "src/gear.cpp:1:29: error: Array 'v[2]' accessed at index 3. [arrayIndexOutOfBounds]",
        lines_below=2, lint=True,
    ),
    Rule(
        "cppcheck", Category.OTHER,
        rf"{_C_PLACE}<<: style: |: performance: |: portability: >>(?P<message>.* \[[\w.-]++\])${_SNIPPET}",
        "src/gear.cpp:1:16: style: Unused variable: n [unusedVariable]",
        Rank.HINT, lines_below=2, lint=True,
    ),
    Rule(
        "cppcheck", Category.OTHER,  # `warning:` is too common to search for, so its checks are named.
        rf"{_C_PLACE}: warning: (?P<message>.*" + any_of(
            " [accessMoved", " [arrayIndex", " [assert", " [compar", " [constStatement", " [container",
            " [ctu", " [deref", " [dupl", " [identical", " [ignoredReturn", " [incorrect", " [invalid",
            " [leak", " [memleak", " [memset",
            " [missing", " [negative", " [noCopy", " [noDestructor", " [noOperatorEq",
            " [nullPointer", " [operatorEq", " [opposite", " [selfAssign", " [sizeof", " [uninit",
            " [useless", " [virtualCall", " [wrong", " [zerodiv",
            # Its template `gcc` calls the checks of style and performance warnings too.
            " [constParameter", " [constVariable", " [cstyleCast", " [functionConst", " [functionStatic",
            " [knownCondition", " [noConstructor", " [noExplicit", " [passedByValue", " [postfix",
            " [redundant", " [shadow", " [stl", " [unread", " [unused", " [useInit", " [useStl",
            " [variableScope",
        ) + rf"\w*+\])${_SNIPPET}",
        "src/gear.cpp:3:5: warning: Member variable 'G::n' is not initialized. [uninitMemberVar]",
        Rank.HINT, lines_below=2, lint=True,
    ),
    Rule(
        "cppcheck", Category.OTHER,  # Its template `cppcheck1`. The last place is the error's.
        rf"(?:\[[^]]++\] -> )*\[{_FILE}:{_LINE}"
        + any_of(*(f"]: ({level}" for level in ("error", "warning", "style", "performance", "portability")))
        + rf"[^)]*+\) {_MESSAGE}",
        "[src/gear.cpp:5]: (error) Memory leak: p",
        lint=True,
    ),
    Rule(
        "git diff --check", Category.OTHER,
        rf"{_PLACE}(?=: {_MESSAGE})" + any_of(
            ": trailing whitespace.", ": space before tab in indent.", ": new blank line at EOF.",
            ": leftover conflict marker", ": tab in indent.", ": indent with spaces.",
        ) + "$",
        "src/gear.cpp:1: trailing whitespace.",
        lint=True,
    ),
    Rule(
        "cpplint", Category.OTHER,
        rf"{_PLACE}:  (?P<message>.*<<  [build/|  [legal/|  [readability/|  [runtime/|  [whitespace/>>.*)",
        "src/gear.cpp:3:  Missing space before {  [whitespace/braces] [5]",
        lint=True,
    ),
    Rule(
        "codespell", Category.OTHER, rf"{_FILE}(?::{_LINE})?: (?P<message>\S++<< ==> >>.+)",
        "./README.md:1: recieve ==> receive",
        lint=True,
    ),
    Rule(
        "typos", Category.OTHER, rf"error: (?P<message>`[^`]*+<<` should be `|` is disallowed>>.*+){_ARROW}",
        "error: `teh` should be `the`\n  --> ./README.md:1:12",
        lines_below=4, lint=True,
    ),
    Rule(
        "typos", Category.OTHER,  # In a file's name.
        r"error: (?P<message>`[^`]*+<<` should be `>>.*+)\n.*\n[\s\d]*+[|│] (?P<file>\S++)$",
        "error: `lenght` should be `length`\n  ╭▸\n1 │ doc/lenght.md",
        lines_below=2, lint=True,
    ),
    Rule(
        "typos", Category.OTHER, rf"{_PLACE}: (?:error: )?(?P<message>`.*<<` should be `|` -> `>>.*)",
        "./README.md:1:12: error: `teh` should be `the`",
        lint=True,
    ),
    Rule(
        "cmake-format", Category.OTHER, r"ERROR .{0,30}(?P<message><<Check failed>>): (?P<file>\S++)$",
        "ERROR __main__.py:618: Check failed: CMakeLists.txt",
        lint=True,
    ),
    Rule(
        "cmake-lint", Category.OTHER,
        rf"{_FILE}:{_LINE}(?:,\d++)?(?=: {_MESSAGE})<<: [C0|: [E0|: [E1|: [R0|: [W0>>\d{{3}}\] ",
        "cmake/gears.cmake:01,09: [C0103] Invalid function name",
        lint=True,
    ),
    Rule(
        "pre-commit", Category.OTHER,
        r"<<An error has occurred: >>(?P<message>.+)(?:(?:\n==> .*)*\n=====> (?P<detail>.+))?",
        "An error has occurred: InvalidConfigError:\n==> At key: repos\n=====> Missing required key: hooks",
        lines_below=10, downloads=True, unless="CalledProcessError",
    ),
    Rule(
        "gersemi", Category.OTHER,
        r"(?P<file>\S*(?:CMakeLists\.txt|\.cmake)) (?P<message><<would be reformatted>>)",
        "src/CMakeLists.txt would be reformatted",
        lint=True,
    ),
    Rule(
        "black", Category.OTHER, r"(?P<message><<would reformat>>) (?P<file>.+)",
        "would reformat tools/gen.py", lint=True,
    ),
    Rule(
        "ruff format", Category.OTHER, r"(?P<message><<Would reformat>>): (?P<file>.+)",
        "Would reformat: tools/gen.py",
        lint=True,
    ),
    Rule(
        "ruff format", Category.OTHER, rf"unformatted: (?P<message><<File would be reformatted>>){_ARROW}",
        "unformatted: File would be reformatted\n --> tools/gen.py:1:2",
        lines_below=4, lint=True,
    ),
    Rule(
        "python lint", Category.OTHER,  # Flake8, and Ruff's short form.
        rf"{_PLACE}(?=: (?P<message>[A-Z]{{1,3}}\d{{3}} .+))" + any_of(
            ": B0", ": E1", ": E2", ": E3", ": E4", ": E5", ": E7", ": F4", ": F5", ": F6", ": F8", ": I0",
            ": UP0", ": W2", ": W3", ": W6",
        ),
        "tools/gen.py:1:8: F401 `os` imported but unused",
        lint=True,
    ),
    Rule(
        "python lint", Category.OTHER,
        r"(?=[A-Z]{1,4}\d{3} ).*?<< [*] |E402 |E501 |E722 |E741 |F401 |F811 |F821 |F841 >>.*" + _ARROW,
        "F401 `os` imported but unused\n --> tools/gen.py:1:8",
        lines_below=4, lint=True,
    ),
    Rule(
        "rustfmt", Category.OTHER, rf"<<Diff in >>(?P<file>.+\.rs)(?::| at line ){_LINE}:$",
        "Diff in src/main.rs:1:",
        lint=True,
    ),
    Rule(
        "shellcheck", Category.OTHER,
        rf"In {_FILE_AHEAD}\S+<<.sh line |.bash line >>{_LINE}:\n.*\n\s*+\^[-^]* (?P<message>SC\d.*)",
        "In ci/build.sh line 2:\nrm $1\n   ^-- SC2086 (info): Double quote to prevent globbing.",
        lines_below=2, lint=True,
    ),
    Rule(
        "shellcheck", Category.OTHER, rf"{_PLACE}: \w++: (?P<message>.*<< [SC1| [SC2| [SC3>>\d{{3}}\])$",
        "ci/build.sh:2:4: note: Double quote to prevent globbing. [SC2086]",
        lint=True,
    ),
    Rule(
        "doxygen", Category.OTHER, rf"{_PLACE}: error: (?P<message>{_DOXYGEN}.*)",
        "src/gear.h:2: error: Member turn() (function) of file gear.h is not documented.",
        lint=True,
    ),
    Rule(
        "doxygen", Category.OTHER, rf"(?:{_PLACE}: )?<<error: >>{_MESSAGE}\n \(warning treated as error.*",
        "error: source 'src' is not a readable file\n (warning treated as error, aborting now)",
        lines_below=1, lint=True,
    ),
    Rule(
        "doxygen", Category.OTHER, rf"{_PLACE}: warning: (?P<message>{_DOXYGEN}.*)",
        "src/gear.h:2: warning: Member turn() (function) of file gear.h is not documented.",
        Rank.HINT, lint=True,
    ),
    Rule(
        "sphinx", Category.OTHER,
        r"(?:[a-z ]++\.\.\. )?(?P<file>(?:[A-Za-z]:)?[^\s:]++)(?:(?<=\.rst)|(?<=\.md)|:docstring of [^\s:]++)"
        rf"(?::{_LINE}?)?<<: WARNING: |: ERROR: |: CRITICAL: >>{_MESSAGE}",
        "docs/index.rst:4: WARNING: undefined label: 'gear' [ref.ref]",
        Rank.HINT, lint=True,
    ),
    Rule(
        "sphinx", Category.OTHER, r"build .*<<warnings treated as errors>>",
        "build finished with problems, 2 warnings (with warnings treated as errors).",
        Rank.HINT, generic=True,
    ),
    Rule(
        "sphinx", Category.OTHER, r"<<sphinx.errors.>>(?P<message>\w++: .+)",
        "sphinx.errors.ExtensionError: Could not import extension breathe",
        Rank.HINT, generic=":$",
    ),
    Rule(
        "mkdocs", Category.OTHER, r"WARNING ++- ++(?P<message><<Doc file '>>.*)",
        "WARNING -  Doc file 'index.md' contains a link 'gear.md', but the target is not found",
        Rank.HINT,
    ),

    # Other languages, and code generators. `compilers` reads `file:line: error:` whatever the file.
    Rule(
        "rustc", Category.COMPILE,
        rf"(?=error(?:\[E\d++\])?: {_MESSAGE})<<error: |error[E>>.*(?=\n.*\.rs:){_ARROW}",
        "error[E0425]: cannot find function `turn` in this scope\n --> src/main.rs:1:24",
        lines_below=5,
    ),
    Rule(
        "rust", Category.OTHER, rf"thread 'main'.*<< panicked at >>{_PLACE}:\n\s*+{_MESSAGE}",
        "thread 'main' panicked at build.rs:2:5:\nnvcc is not on the path",
        Rank.HINT, lines_below=2,
    ),
    Rule(
        "go", Category.COMPILE, rf"{_FILE_AHEAD}\S+<<.go:>>{_LINE}:\d++: {_MESSAGE}",
        "./gear.go:3:2: undefined: turn",
    ),
    Rule(
        "kotlinc", Category.COMPILE, rf"<<e: file://>>{_PLACE} {_MESSAGE}",
        "e: file:///src/Gear.kt:3:5 Unresolved reference: turn",
    ),
    Rule(
        "protoc", Category.COMPILE,
        rf"{_FILE_AHEAD}\S+<<.proto:>>{_LINE}:\d++: (?!warning)(?P<message>.+\.)$",
        'api/gear.proto:2:13: "Gear" is not defined.',
    ),
    Rule(
        "protoc", Category.COMPILE, r"\S+<<.proto: File not found.|.proto: File does not reside>>",
        "api/types.proto: File not found.",
        Rank.HINT,
    ),
    Rule(
        "bison", Category.COMPILE,
        rf"(?P<file>[^\s:]+\.y\w{{0,3}})(?::{_LINE}(?:\.[\d.-]++)?)?<<: error: |: fatal error: >>{_MESSAGE}"
        + _MARGINS,
        "src/parser.y:2.4-7: error: symbol 'gear' is used, but is not defined as a token and has no rules",
        lines_below=2,
    ),
    Rule(
        "generator", Category.COMPILE,  # Flex, gettext and gperf put no label before an error.
        rf"{_FILE_AHEAD}\S+<<.l:|.lex:|.lpp:|.po:|.gperf:>>{_LINE}: (?!warning|error){_MESSAGE}",
        "src/lexer.l:2: bad character class",
    ),
    Rule(
        "cython", Category.COMPILE,
        rf"{_FILE_AHEAD}\S+<<.pyx:|.pxd:|.pxi:>>{_LINE}:\d++: (?!warning|error){_MESSAGE}",
        "gears/core.pyx:2:11: undeclared name not builtin: gear",
    ),

    # Package managers and packaging. Scripts may carry on after these, so they are hints.
    Rule(
        "apt", Category.OTHER,
        r"(?P<message><<The following packages have unmet dependencies:>>)\n\s*+(?P<detail>.+)(?:\n .*)*",
        "The following packages have unmet dependencies:\n gears : Depends: axle but it is not installable",
        Rank.HINT, lines_below=8,
    ),
    Rule(
        "apt", Category.OTHER,
        r"E: (?P<message><<Unable to locate package |Package '|Version '|Release '|The repository '>>.+)",
        "E: Unable to locate package libgears-dev",
        Rank.HINT, downloads=True,
    ),
    Rule(
        "dpkg", Category.OTHER,
        r"<<dpkg: error processing |dpkg-deb: error: >>.*(?::\n (?P<detail>.+)|(?<!:)$)",
        "dpkg-deb: error: parsing file 'control' near line 2:\n version number does not start with digit",
        Rank.HINT, lines_below=1,
    ),
    Rule(
        "pip", Category.OTHER,
        "ERROR: (?P<message>" + any_of(
            "Could not find a version that satisfies", "Cannot install ", "Could not open requirements file",
            "Invalid requirement: ", "THESE PACKAGES DO NOT MATCH THE HASHES",
        ) + ".*)",
        "ERROR: Could not find a version that satisfies the requirement axle==9.9 (from versions: 1.0)",
        Rank.HINT, downloads=True,
    ),
    Rule(
        "pip", Category.OTHER,
        r"ERROR: (?P<message>.*<< requires a different Python| is not a supported wheel>>.*)",
        "ERROR: Package 'gears' requires a different Python: 3.11.7 not in '>=3.14'",
        Rank.HINT,
    ),
    Rule(
        "pip", Category.OTHER, r"× (?P<message><<Cannot import build backend >>.+)",
        "  × Cannot import build backend 'scikit_build_core.build'.",
        Rank.HINT,
    ),
    Rule(
        "conda", Category.OTHER,
        r".*(?P<message><<Could not solve for environment specs>>)\n.*\n\W*+"
        r"(?P<detail>.+(?:\n.*[├└│].*)*)",
        "error    libmamba Could not solve for environment specs\n    The following package could not be"
        " installed\n    └─ axle =9 * does not exist (perhaps a typo or a missing channel).",
        Rank.HINT, lines_below=10,
    ),
    Rule(
        "conda", Category.OTHER, rf"<<error    libmamba |critical libmamba >>{_MESSAGE}",
        'critical libmamba Error parsing version ">=3".',
        Rank.HINT, downloads=True, generic="Could not solve|^yaml-cpp|Multiple errors|^Aborting",
    ),
    Rule(
        "conda", Category.OTHER,
        r"<<PackagesNotFoundError|ResolvePackageNotFound|UnsatisfiableError>>:.*\n+\s++- (?P<detail>.+)",
        "PackagesNotFoundError: The following packages are not available from current channels:"
        "\n\n  - axle=9",
        Rank.HINT, lines_below=3,
    ),
    Rule(
        "conan", Category.OTHER,
        r"ERROR: (?P<message><<Error loading conanfile>>).*(?:\n .*)+\n(?P<detail>\w++: .*)",
        "ERROR: Error loading conanfile at 'conanfile.py'\n  import conans\nImportError: no 'conans'",
        Rank.HINT, lines_below=12,
    ),
    Rule(
        "conan", Category.OTHER,
        r"ERROR: (?P<message>.*" + any_of(
            "' not resolved: ", "Missing prebuilt package for", "Version conflict: ", "Invalid setting ",
            "There are invalid packages", "Error loading conanfile", "Profile not found", "Unable to find '",
        ) + r".*)(?:(?<=:)(?<!try:)\n(?P<detail>.+))?",
        "ERROR: Package 'axle/1.2' not resolved: Unable to find 'axle/1.2' in remotes.",
        Rank.HINT, lines_below=1, downloads=True,
    ),
    Rule(
        "conan", Category.OTHER,
        r"ERROR: (?P<message>[^:]*+: Error in \w++<<() method>>.*+)"
        r"(?:\n(?:while calling|\t).*)*?\n\t(?P<detail>\w++: .*)",
        "ERROR: axle/1.2: Error in build() method, line 6\n\tself.turn()\n\tAttributeError: no 'turn'",
        Rank.HINT, lines_below=6, downloads=True, generic=r"Error \d+ while executing",
    ),
    Rule(
        "vcpkg", Category.CONFIGURE,
        r"(?:.*: )?[Ee]rror: (?P<message>.*" + any_of(
            " failed with: BUILD_FAILED", " failed with: POST_BUILD_CHECKS_FAILED",
            " failed with: FILE_CONFLICTS", "no version database entry for ", "the baseline does not contain",
            "while checking out baseline", " does not have required feature ", " is only supported on '",
            "Invalid triplet: ", "Cannot resolve a minimum constraint",
        ) + ".*)",
        "error: building axle:x64-linux failed with: BUILD_FAILED",
        downloads=True,
    ),
    Rule(
        "vcpkg", Category.CONFIGURE, rf"(?=error: while loading {_FILE}).*<<vcpkg.json:>>\n{_MESSAGE}",
        "error: while loading ports/axle/vcpkg.json:\n$ (a manifest): unexpected field 'nmae'",
        lines_below=1,
    ),
    Rule(
        "cargo", Category.OTHER,
        r"error: (?P<message><<failed to |no matching package>>.*)(?:\n\nCaused by:\n\s++(?P<detail>.+))+",
        "error: failed to parse manifest at `Cargo.toml`\n\nCaused by:\n  no targets specified",
        Rank.HINT, lines_below=15, generic="custom build command", downloads=True,
    ),
    Rule(
        "cargo", Category.OTHER,
        "error: (?P<message>" + _phrase(
            "does not contain this feature", "does not contain these features", "does not have the feature",
            "failed to select a version for", "because --locked was passed", "but --locked was passed",
        ) + ".*)",
        "error: the package 'gears' does not contain this feature: cuda",
        Rank.HINT,
    ),
    Rule(
        "gradle", Category.OTHER,
        r"<<FAILURE: Build failed with an exception.>>\n+"
        rf"(?:\* Where:\n.*? '(?P<file>.+)' line: {_LINE}\n+)?\* What went wrong:\n"
        rf"(?:Execution failed for task .*\n> )?{_MESSAGE}(?:\n\s*+> (?P<detail>.+))*",
        "FAILURE: Build failed with an exception.\n\n* What went wrong:\nTask 'turn' not found.",
        Rank.HINT, lines_below=14, downloads=True, generic="see the compiler|non-zero exit|See log for more",
    ),
    Rule(
        "rpmbuild", Category.OTHER,
        "error: (?P<message>" + any_of(
            "File not found: ", "Failed build dependencies:", "Installed (but unpackaged) file(s) found:",
        ) + r".*)(?:(?<=:)\n\s++(?P<detail>.+))?",
        "error: File not found: /build/BUILDROOT/gears-1-1.x86_64/usr/bin/gears",
        lines_below=1,
    ),
    Rule(
        "rpmbuild", Category.OTHER, rf"<<CPackRPM:Debug: *** error: >>{_MESSAGE}",
        "CPackRPM:Debug: *** error: line 16: Version required: Requires: axle >=",
    ),
    Rule(
        "cpack", Category.OTHER, rf"<<CPack Error: >>{_MESSAGE}",
        "CPack Error: Could not create CPack generator GEAR",
        Rank.HINT, generic="^(?:Error when generating|Problem compressing|Error while execution)",
    ),

    # Compilers' errors that name no source line.
    Rule(
        "compiler driver", Category.LINK,
        rf"{_DRIVER_ERROR}(?P<message>unable to execute.*)(?=\n.*{_LINKING})",
        "clang: error: unable to execute command: Aborted\nclang: error: linker command failed due to signal",
        lines_below=1, generic=True,
    ),
    Rule(
        "compiler driver", Category.LINK, rf"{_DRIVER_ERROR}(?=.*{_LINKING}){_MESSAGE}",
        "g++: error: gear.o: No such file or directory",
        unless=_DRIVER_SUMMARY, generic=_DRIVER_STATUS,
    ),
    Rule(
        "compiler driver", Category.COMPILE, _DRIVER_ERROR + _MESSAGE,
        "g++: error: unrecognized command-line option '-std=c++29'",
        unless=_DRIVER_SUMMARY, generic=_DRIVER_STATUS,
    ),
    Rule(
        "compiler driver", Category.COMPILE, rf"{_DRIVER}: (?P<message><<internal compiler error: >>.+)",
        "cc1plus: internal compiler error: in tsubst, at cp/pt.cc:16104",
        generic=_DRIVER_STATUS,
    ),
    Rule(
        "compiler driver", Category.COMPILE,
        r"(?:\w++ : )?(?:nvcc|ptxas|fatbinary|cicc)(?: .{1,500}?, line \d++;)? "
        rf"<<error: |error : |error   : |fatal : |fatal   : >>{_MESSAGE}",
        "nvcc fatal   : Unsupported gpu architecture 'compute_35'",
        generic=_DRIVER_STATUS,
    ),
    Rule(
        "compiler driver", Category.COMPILE,
        r"(?:cl|c1|c1xx|c2|CL|LINK) ?: .{0,100}?(?=error (?P<message>.+))<<error D8|error C>>\d{3,4} ?:",
        "cl : Command line error D8021 : invalid numeric argument '/Wextra'",
    ),
    Rule(
        "compiler driver", Category.COMPILE,
        rf"(?P<file>(?:[A-Za-z]:)?[^:()\n]+\.\w++) ?(?=: fatal error {_MESSAGE})<<: fatal error C1>>",
        "gear.cpp : fatal error C1001: Internal compiler error.",
    ),
    Rule(
        "compiler driver", Category.COMPILE, r"<<INTERNAL COMPILER ERROR in >>",
        r"INTERNAL COMPILER ERROR in 'C:\VC\bin\cl.exe'",
        Rank.HINT,
    ),
    Rule(
        "compiler driver", Category.COMPILE,
        r"\S*\bas(?:\.exe)?: (?P<message>.*<<: too many sections|: string table overflow>>.*)",
        "as.exe: gear.obj: too many sections (40000)",
    ),
    Rule(
        "compiler driver", Category.COMPILE,
        r"(?:fatal )?<<error: >>(?P<message>(?:error in backend|unknown (?:warning option|target|argument)"
        r"|invalid value '|unable to open output file|cannot find (?:ROCm|libdevice|CUDA)|PCH file"
        r"|.*\[-Werror[,\]]).*)",
        "error: unknown warning option '-Wgears' [-Werror,-Wunknown-warning-option]",
        generic=_DRIVER_STATUS,
    ),
    Rule(
        "compiler cache", Category.INFRA,
        rf"{_FOLDER}sccache(?:\.exe)?<<: error: >>{_MESSAGE}"
        r"\n.*?(?P<detail>[^:\n]*(?:receive data|reading compile response) from server.*)",
        "sccache: error: failed to execute compile\ncaused by: error reading compile response from server",
        Rank.HINT, lines_below=1,
    ),
    Rule(
        "compiler cache", Category.INFRA,
        rf"{_FOLDER}sccache(?:\.exe)?: error: (?P<message>" + any_of(
            "Server startup failed", "Timed out waiting for server", "couldn't connect to server",
            "Connection to server timed out", "failed to connect to server",
        ) + ".*)",
        "sccache: error: Server startup failed: cache storage failed to read",
        Rank.HINT,
    ),
    Rule(
        "compiler cache", Category.COMPILE, rf"{_FOLDER}s?ccache(?:\.exe)?<<: error: >>{_MESSAGE}",
        'ccache: error: Could not find compiler "g++-14" in PATH',
        Rank.HINT, unless=_DRIVER_SUMMARY, generic=_DRIVER_STATUS,
    ),

    # Linkers. A line that sums up the errors above it is only a hint.
    Rule(
        "linker", Category.LINK,
        rf"{_LINKER}<<: error: |: fatal error: |: fatal: >>{_MESSAGE}{_LINK_DETAILS}",
        "ld.lld-17: error: unable to find library -lgears",
        lines_below=6, unless=_NO_LINK_ERROR + "|too many errors", places=_LINK_PLACE,
    ),
    Rule(
        "linker", Category.LINK,
        rf"{_BARE_LINKER}(?P<message>(?:cannot (?:find|open)|unrecogni[sz]ed|unknown (?:option|argument)"
        r"|(?:library|framework|file) .*not found|.*(?:error adding symbols: (?!bad value)"
        r"|file format not recognized|will not fit in region|is referenced by DSO"
        r"|building for .*, but linking|is incompatible with \S+ output)).*)",
        "/usr/bin/ld: cannot find -lgears: No such file or directory",
        unless=_NO_LINK_ERROR,
    ),
    Rule(
        "linker", Category.LINK,
        r"(?:ld: )?(?P<message><<Undefined symbols>>(?: for architecture \w++)?:)"
        r"(?:\n\s++(?P<detail>\S.*))?(?:\n\s++\S.*)*$",
        'Undefined symbols for architecture arm64:\n  "turn(int)", referenced from:\n      _main in m.o',
        lines_below=6,
    ),
    Rule(
        "linker", Category.LINK, r"(?:ld: )?(?P<message><<duplicate symbol >>.* in:)(?:\n\s++\S.*)*$",
        "duplicate symbol '_turn' in:\n    a.o\n    b.o",
        lines_below=6,
    ),
    Rule(
        "linker", Category.LINK,
        r"(?:.*? )?(?:error|Fehler|erreur|errore) (?P<message><<LNK1|LNK2>>\d{3} ?: .+)",
        "m.obj : error LNK2019: unresolved external symbol turn referenced in function main",
        unless=_NO_LINK_ERROR + "|LNK1120|LNK1169",
    ),
    Rule(
        "linker", Category.LINK, rf"(?:\w++ : )?<<nvlink error|nvlink fatal>> *+: {_MESSAGE}",
        "nvlink error   : Undefined reference to '_Z4turnv' in 'k.o'",
    ),
    Rule(
        "linker", Category.LINK, r"(?:.*? )?(?P<message><<LNK1120|LNK1169>> ?: .+)",
        "gears.exe : fatal error LNK1120: 1 unresolved externals",
        Rank.HINT, generic=True,
    ),
    Rule(
        "linker", Category.LINK, rf"{_BARE_LINKER}(?P<message>\S.+)",
        "/usr/bin/ld: section .data overlaps section .text",
        Rank.HINT, generic="final link failed|too many errors",
        unless=_NO_LINK_ERROR + r"|[Ii]n function |skipping incompatible|symbols?\b.* for architecture",
    ),

    # Build tools' own errors. `builders` reads their failed targets.
    Rule(
        "build", Category.CONFIGURE, rf"<<ninja: error: |ninja: fatal: >>{_MESSAGE}",
        "ninja: error: 'gear.cpp', needed by 'gear.o', missing and no known rule to make it",
        unless=r"subcommand failed|loading 'build\.ninja'",
    ),
    Rule(
        "build", Category.CONFIGURE, rf"<<ninja: error: |ninja: fatal: >>{_MESSAGE}",
        "ninja: error: loading 'build.ninja': No such file or directory",
        Rank.HINT, generic=True,
    ),
    Rule(
        "build", Category.CONFIGURE, rf"{MAKE}<<: *** >>(?P<message>No (?!targets specified).+)",
        "make: *** No rule to make target 'gear.cpp', needed by 'gear.o'.  Stop.",
    ),
    Rule(
        "build", Category.CONFIGURE, rf"{MAKE}<<: *** >>(?P<message>No targets specified.+)",
        "make: *** No targets specified and no makefile found.  Stop.",
        Rank.HINT, generic=True,
    ),
    Rule(
        "build", Category.CONFIGURE, rf"(?P<file>[^\s:]++):{_LINE}<<: *** >>{_MESSAGE}",
        "Makefile:4: *** missing separator.  Stop.",
    ),
    Rule(
        "build", Category.COMPILE,
        r"(?:.*?: )?error (?P<message><<MSB3721|MSB6006>>: (?:(?<=21: ).*nvcc|.(?i:cl)\.exe).*)",
        'Cpp.targets(1,5): error MSB6006: "CL.exe" exited with code 2.',
        Rank.HINT, generic=True,
    ),
    Rule(
        "build", Category.LINK, r"(?:.*?: )?error (?P<message><<MSB6006>>: .(?i:link)\.exe.*)",
        'Cpp.targets(1,5): error MSB6006: "link.exe" exited with code 2.',
        Rank.HINT, generic=True,
    ),
    Rule(
        "build", Category.OTHER,
        r"(?:.*?: )?error (?P<message><<MSB3073|MSB3721|MSB6006|MSB8066|MSB4181>> ?:.*)",
        "Cpp.targets(1,5): error MSB8066: Custom build for 'ops.rule' exited with code 1.",
        Rank.HINT, generic=True,
    ),
    Rule(
        "build", Category.CONFIGURE, r"(?:.*?: )?error (?P<message><<MSB1009>> ?:.*)",
        "MSBUILD : error MSB1009: Project file does not exist.",
        Rank.HINT, generic=True,
    ),
    Rule(
        "build", Category.OTHER, r"(?:.*?: )?error (?P<message><<MSB3|MSB6>>\d{3} ?:.*)",
        'Common.targets(1,5): error MSB3021: Unable to copy file "gears.dll".',
        unless="MSB(?:3073|3721|6006)",
    ),
    Rule(
        "build", Category.CONFIGURE, r"(?:.*?: )?(?=error (?P<message>.+))<<error MSB>>[^36]\d{3} ?:",
        "Cpp.targets(456,5): error MSB8020: The build tools for v142 cannot be found.",
        unless="MSB(?:8066|4181|1009)",
    ),

    # Meson, gn and autoconf.
    Rule(
        "meson", Category.CONFIGURE,
        rf"{_MESON_PLACE}<<: ERROR: >>(?P<message>(?:Git command failed|.*could not get).*){_TWO_MORE_LINES}",
        "meson.build:2:0: ERROR: Git command failed: ['git', 'clone', 'gears']",
        lines_below=2, downloads=True,
    ),
    Rule(
        "meson", Category.CONFIGURE,
        rf"{_MESON_PLACE}<<: ERROR: >>{_MESSAGE}{_TWO_MORE_LINES}",
        'meson.build:2:0: ERROR: Dependency "gears" not found, tried pkgconfig',
        lines_below=2,
    ),
    Rule(
        "meson", Category.CONFIGURE,
        r'<<ERROR: >>(?P<message>(?:Neither (?:source )?directory|Unknown (?:option|compiler)|Value ").+)'
        + _TWO_MORE_LINES,
        'ERROR: Unknown options: "gears"',
        lines_below=2,
    ),
    Rule(
        "gn", Category.CONFIGURE, rf"<<ERROR at //>>{_FILE}:{_LINE}:\d++: {_MESSAGE}{_TWO_MORE_LINES}",
        "ERROR at //BUILD.gn:3:1: Undefined identifier",
        lines_below=2,
    ),
    Rule(
        "gn", Category.CONFIGURE,
        r"ERROR (?P<message><<Unresolved dependencies|Can't find source root|The default build>>.+)"
        + _TWO_MORE_LINES,
        "ERROR Unresolved dependencies.",
        lines_below=2,
    ),
    Rule(
        "autoconf", Category.CONFIGURE, rf"<<configure: error: >>(?!in [`']){_MESSAGE}{_TWO_MORE_LINES}",
        "configure: error: C compiler cannot create executables",
        lines_below=2,
    ),

    # Programs that die.
    Rule(
        "crash", Category.TEST,  # glibc puts the program's name first; CUDA, HIP and libstdc++ do not.
        rf"(?:[^:]{{1,200}}+: )?{_FILE}:{_LINE}: .*?"
        r"(?P<message><<Assertion `|Assertion '|Device-side assertion `>>.* failed)",
        "gears: src/gear.cpp:12: int turn(int): Assertion `n > 0' failed.",
        unless=r"^\S*clang\S*: ",  # The compiler's own.
    ),
    Rule(
        "crash", Category.TEST,
        rf"(?P<message><<Assertion failed: >>.*?)(?:, function .*?)?, file (?P<file>.+), line {_LINE}",
        "Assertion failed: (n > 0), function turn, file gear.cpp, line 12.",
    ),
    Rule(
        "crash", Category.TEST, rf"(?P<message><<Assertion failed: >>.*) \({_FILE}: .*: {_LINE}\)$",  # musl
        "Assertion failed: n > 0 (gear.c: turn: 12)",
    ),
    Rule(
        "crash", Category.TEST,  # glog and Abseil
        rf"(?:F\d{{4,8}} [\d:. ]++|\[FATAL )?(?P<file>[^\s:\]]++):{_LINE}\] "
        r"(?P<message><<Check failed: >>.*)",
        "F20250101 10:00:00.123456  4242 gear.cc:31] Check failed: n > 0 (0 vs. 0)",
    ),
    Rule(
        "crash", Category.TEST,  # A project's own macro, after the place.
        rf"{_C_PLACE}:? (?:\S++: )?(?P<message>\w*<<ASSERT(|assert(|CHECK(|VERIFY(>>.*\) (?i:failed).*)",
        "src/ops.cu:140: GEAR_ASSERT(rows == 1) failed",
        unless=r"(?i:error|warning|note): ",
    ),
    Rule(
        "crash", Category.TEST,  # The same, with the place anywhere.
        rf"(?=.*{_SOURCE_LINE})" + _phrase(
            "ASSERT FAILED", "ASSERTION FAILED", "Assertion failed", "assertion failed", "CHECK failed",
        ),
        "Assertion failed at src/gear.cpp:12: n > 0",
        unless=r"(?i:error|warning|note)\b ?(?:[A-Z]\d++)?:|static[ _]assert|what\(\):|^E ",
    ),
    Rule(
        "crash", Category.TEST,
        rf"<<At line >>{_LINE} of file (?P<file>\S++).*\n(?P<message>Fortran runtime error: .*)",
        "At line 4 of file src/gear.f90\nFortran runtime error: Index '4' above upper bound of 3",
        lines_below=1,
    ),
    Rule(
        "mpi", Category.TEST,
        r"(?P<message>(?:\S++ )?" + any_of(
            "There are not enough slots available", "has detected an attempt to run as root",
            "was unable to launch the specified application", "was unable to find the specified executable",
            "All nodes which are allocated for this job are already filled", "A request was made to bind",
        ) + r".*)(?:\n(?P<detail>\w.*))?",
        "There are not enough slots available in the system to satisfy the 8\nslots that were requested",
        lines_below=1,
    ),
    Rule(
        "mpi", Category.TEST,
        _phrase("*** An error occurred in MPI_", "Fatal error in MPI_", "Fatal error in PMPI_"),
        "Fatal error in PMPI_Send: Invalid rank, error stack:",
        generic=True,
    ),
    Rule(
        "crash", Category.TEST, r"<<terminate called >>.*(?:(?:\n.*)??\n.*?(?P<detail>what\(\):.*))?",
        "terminate called after throwing an instance of 'std::range_error'\n  what():  jam",
        lines_below=2, generic=r"^(?!.*what\(\):)",
    ),
    Rule(
        "crash", Category.TEST, r"<<libc++abi: |libc++abi.dylib: >>(?P<message>terminating.*)",
        "libc++abi: terminating due to uncaught exception of type std::range_error: jam",
    ),
    Rule(
        "crash", Category.TEST,
        r".*: (?P<message><<error while loading shared libraries: |symbol lookup error: >>(?!libcuda\.so).*)",
        "./gears: error while loading shared libraries: libz.so.1: cannot open shared object file",
    ),
    Rule(
        "crash", Category.TEST,
        r"dyld(?:\[\d++\])?: (?P<message><<Library not loaded: |Symbol not found: >>.*)",
        "dyld[71]: Library not loaded: @rpath/libgears.dylib",
    ),
    Rule(
        "crash", Category.TEST,
        any_of(
            "double free or corruption", "free(): invalid ", "free(): double free", "malloc(): ",
            "munmap_chunk(): invalid", "corrupted size vs. prev_size", "*** stack smashing detected",
            "*** buffer overflow detected", "pure virtual method called",
        ),
        "double free or corruption (out)",
        generic=True,
    ),
    Rule(
        "crash", Category.OTHER,  # Bare, or as bash and make report it.
        r"(?:.*: line \d++: ++\d++ |\S++ \*\*\* \[.*\] )?(?P<message>" + any_of(
            "Segmentation fault", "Bus error", "Illegal instruction", "Floating point exception", "Aborted",
            "Abort trap", "Trace/breakpoint trap", "Trace/BPT trap", "Killed",
        ) + r"(?:: \d++)?)(?: *+\(core dumped\)|  |$| \S*/)",
        "./ci.sh: line 3:    24 Segmentation fault      (core dumped) ./gears",
        Rank.HINT, generic=True,
    ),
    Rule(
        "cuda", Category.TEST,  # What programs print from their check macros.
        _phrase(
            "CUDA error", "CUDA Error", "Cuda error", "CUDA ERROR", "CUDA failure", "Cuda failure",
            "CUDA Runtime Error", "HIP error", "HIP Error", "GPUassert: ", "cudaError", "hipError",
            "CUDA_ERROR_", "Memory access fault by GPU", "an illegal memory access was encountered",
            "device-side assert triggered", "no kernel image is available", "unspecified launch failure",
            "invalid device function", "invalid configuration argument",
            "too many resources requested for launch", "PTX was compiled with an unsupported toolchain",
        ),
        "cudaErrorInvalidValue at kernel.cu:41",
        unless=_NO_GPU_FAILURE, places=_SOURCE_LINE, generic=f"^(?!.*{_SOURCE_LINE})",
    ),
)
# fmt: on

RULES = tuple(sorted(_TABLE, key=lambda rule: -rule.rank))
