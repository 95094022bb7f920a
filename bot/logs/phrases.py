"""The wordings that programs of all kinds share, as regular expressions."""


def _any(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _any_case(*patterns: str) -> str:
    return f"(?i:{'|'.join(patterns)})"


def _words(*patterns: str) -> str:
    """Whole words, and not part of a path, an option or a name."""
    return rf"(?<![\w/=-])(?<!\w\.){_any_case(*patterns)}(?![\w/=-]|\.\w)"


# Far from a step's end, only the lines that hold one of these in lower case are ranked.
CUES = (
    *("err", "fail", "fatal", "panic", "exception", "not ", "n't ", "no such", "unable", "denied"),
    *("undefined", "invalid", "missing", "expected", "assert", "fault", "abort", "killed", "timed out"),
    *("refused", "conflict", "mismatch", "unknown", "unsupported", "✘", "✖", "✗", "❌"),
)

# The parts of a line.

# MPICH's label, and Open MPI's. Three digits are more likely an HTTP status.
MPI_RANK = r"\[\d\d?\](?= |$)|\[\d++,\d++\]<std(?:out|err)>:"
_LOGGER_FIELD = _any(
    MPI_RANK,
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d++)?Z?\]?:?(?= )",  # The time.
    r"#\d++(?= [A-Z])|\d++\.\d{1,3}(?= {1,9}\S)",  # docker build
    r"[a-z][\w.-]*+ ++\|(?= )",  # One of several programs.
    r"= note:(?= \S+: )",  # Another program, quoted by a compiler.
    r"\[INFO\]|INFO:?(?= )|<\w*\d>(?= )",
)
LOGGER_PREFIX = rf"(?:\s*+{_LOGGER_FIELD} ?)*"
PLACE = (
    r"(?P<file>(?:[A-Za-z]:[^:'\"]{0,300}?|[^\s:()'\"]{0,300}?)\w\.[A-Za-z][\w+]{0,9})"
    r"(?::(?P<line>\d{1,9})(?>:\d++|)(?::| -|(?= ))|\((?P<row>\d{1,9})(?:,\d++)?\) ?:) *+(?=\S)"
)
# A program gives its name when it complains.
PROGRAM = r"[a-z./][\w./+-]*+(?:\[\d++\])?: (?!warning|note|info)\S"
_CROSS = "[✘✖✗×❌⨯●]"
# What a message is quoted without.
_LEADING_LABEL = _any(
    rf"[\s|>*-]|{_CROSS}",
    r"(?:npm )?(?:\[?(?:ERROR|FATAL|ERR!)\]?:?|(?<=npm )error|E:|e:)\s(?!\d++:)",
    r"(?i:(?:fatal |write-)?error|fatal|caused by): |\[(?i:error|warn)\] ",
)
# The runner saves a step's script under a random name, which the shell puts before its errors.
STEP_SCRIPT = r"^\S*[/\\][0-9a-f-]{36}(?:\.sh)?: (?:(?:line )?\d++: ++)?(?=\S)"
LEADING_LABELS = f"{_LEADING_LABEL}*"
# A path, or a quoted name or command. A quoted sentence is none.
NAME = r"(['\"`])(?![A-Za-z]++(?: [A-Za-z]++)+\W?\1).*?\1|(?<!\S)[^\s/\\:]*+[/\\:]\S++"
WORD = r"(?<!\S)[^\W\d_]++[.,:!]?(?!\S)"
# Paths and numbers, which differ between two runs of one job.
VARIABLE = r"(?<!\S)[^\s/\\]*+[/\\]\S*+|(?<![0-9a-f])[a-f]*+\d[0-9a-f]*+"

# Trouble.

CRASH = _any_case(
    r"segmentation fault|bus error|illegal instruction|double free|stack smashing|^killed$",
    r"floating point exception|assertion\b.*\bfailed|error while loading shared",
)
# From those that say what went wrong, to those that only hint at it.
SPECIFIC = r"\b" + _any_case(
    r"not (?:be )?(?:found|exist|set|recogni[sz]ed|permitted|allowed|supported|installed|possible)",
    r"not (?:understood|available|compatible|defined|match|find|a valid|satisfied|formatted|up.to.date)",
    r"no (?:such|space|match|module|rule|member|package|available|valid|suitable)",
    r"no \w++ (?:was |were )?found",
    r"(?:can ?no|can'|could ?no|couldn')t \w|(?:do|does|did|is|was)n't \w|does not \w",
    r"unable to|failed to (?!build|compile)\w",
    r"denied|refused|unauthori[sz]ed|forbidden|timed out|out of memory|broken pipe|core dumped",
    r"undefined (?:ref|sym)|unresolved|multiple definition|unbound variable|syntax error",
    r"already exists|nothing provides|unmet dep|too (?:many|large|long)",
    r"error (?:while|occurred while|loading|reading|writing|opening)",
    r"(?-i:E(?:NOENT|ACCES|CONN[A-Z]++|TIMEDOUT|NOSPC)\b|^CONFLICT\b|[A-Z]++_ERROR_[A-Z]{2})",
)
FAILS = _words(r"fail(?:s|ed|ing|ures?)?|errors?|went wrong|not ok|(?:issues|problems) found")
VAGUE = _words(
    r"errors?|fail(?:s|ed|ing|ures?)?|abort(?:ed|ing)?|crash(?:ed)?|killed|(?:issues|problems) found",
    r"missing|invalid|illegal|incompatible|incorrect|mismatch(?:ed)?|wrong|bad|corrupt(?:ed)?|disallowed",
    r"un(?:known|expected|supported|recogni[sz]ed|defined|available|reachable)|conflict(?:s|ing)?",
    r"expect(?:ed|ing)|nothing to|unterminated|would|differs?|exceed(?:s|ed)|violations?",
    r"outdated|out of date|stale|rejected|lacks?|lost|leak(?:s|ed)?|slower|regress(?:ed|ions?)|broken|bugs",
)
FAINT = _words(r"not?|please|must|should|needs?|require[sd]|(?:below|above|over) the|\w+(?:er|ss|re) than")
REQUEST = r"(?i)please |make sure "  # It follows the reason, if one is given.
USAGE = r"[Uu]sage: "  # Printed in place of an error, or above one.
# The line calls itself an error.
LABEL = _any(
    r"(?<![\w/.=-])(?i:error|fatal|panic|exception|critical)(?: ?[\[(][\w -]++[\])]| [A-Z]*+\d++)? ?:(?!:)",
    r"(?<![\w/-])(?:ERROR|FATAL|CRITICAL|ERR!|ERR_[A-Z_]++)(?![\w/=.'-])",
    r"(?i:\[(?:err|error|fatal|critical)\])",
    r"^[EF]\d{4,8} \d",  # glog
    r"^(?:npm |\d++:\d++ ++|CMake )?[Ee]rror[ ,](?!=)|^[Ee]: ",
    rf"^{_CROSS}.*(?:{SPECIFIC}|(?!(?i:failed)){VAGUE}|\b[Nn]o \w)",
    r"\w(?:Error|Exception)(?: \[\w++\])?: |^[a-z_.]+\.[A-Z]\w++: |\bpanicked at |\wSanitizer: |:FAIL: ",
    r"(?:level|severity)\W{1,3}(?i:error|fatal)|treated as error:",
)
# A warning, or what a logger takes for mere information.
MINOR = _any(
    r"(?i:(?<![\w/.-])(?:warn(?:ing)?\b|deprecat))|^[Ww]: ",
    r"(?i:[\[(=](?:info|debug)\b|^(?:\w++ )?info\b)|\bINFO\b|^[IW]\d{4,8} ",
)
NONE_FAILED = _any_case(
    r"\b(?:0|no|without|zero) (?:\w++ )?(?:errors?|fail\w++|issues|problems)",
    r"(?:errors?|fail\w*+) ?[:=] ?0\b",
)

# Complaints that seldom fail a step: of a command that tidies up or shows a log, or of a bare container.
HARMLESS = _any(
    r"(?:\S+: line \d++: )?(?:rm|rmdir|p?kill|killall|umount|d[fu]): ",
    r"(?:cat|tail|grep|ls|tar|cp|mv): .*\blogs?\b",
    r"(?:debconf|invoke-rc\.d|dpkg-preconfigure|tput|mesg): |ALSA lib |Unable to find image .* locally",
    r"\[ *+\d++\.\d{6}\] (?!Kernel panic)",  # A kernel boots.
    r"(?:<stdin>|conftest\.\w++):",  # A script tries out the compiler.
    r".*(?:terminal process group|no job control|cannot change locale|dependency resolver does not)",
)
COMPARISON = r"[=!<>]=[^=]| [<>] "  # With one, `Check failed` gives a reason.
# What a failed build leaves the next command to complain of.
LACKING = (
    r"(?i)no such file|not found|(?:not|n't) (?:be )?(?:f[io]u?nd|exist|open|load|recogni[sz]ed)|\bno \w"
)

# Signs of failure that give no reason.

EXIT_STATUS = _any_case(
    r"\bexit(?:ed)?[ _-]?(?:with )?(?:error |exit )?(?:code|status|value)\b:? ?\(?-?(?!0\b)\w",
    r"\bexit(?:ed)? with (?!0\b|(?:exit )?(?:code|status))\w",
    r"\bexited \(|\d exit status|(?:return|error) ?\(?code:? ?\(?-?[1-9]",
    r"non-?zero (?:exit|code|status|return)",
    r"\bfailed(?: with|:)? \(?(?:code|status|exit|returned)|\bError \d++(?: while executing)?$",
    r"\berror MSB3073:",  # MSBuild echoes the script that failed, a line at a time.
)
WRAPPER = _any_case(
    EXIT_STATUS,
    # A pointer to other errors, or their number.
    r"\b(?:previous|above|earlier|one or more|some) (?:\w++ )?(?:errors?|problems?)|too many errors",
    r"\b(?:errors?|output) above|see above|encountered (?:an |'?\d++'? )?error|something went wrong",
    r"errors? (?:occurred|generated|found)\W*+$|^issues found$",
    r"treated as errors|abort\w*+ (?:due to|with) (?:\w++ )?warnings",
    r"(?<![\w.:-])[1-9]\d*+ (?:failed|failing|errors?|problems?)(?:[,.;:(]|$| [(|]| in | and )",
    # A driver whose child failed.
    r"^error (?:in script \S++ )?(?:on|at) line \d++(?!.*: )|\d Abort(?:ed| trap)",
    r"^\S+: \*\*\* (?:\[|Wait)|build stopped|not remade because|compilation terminated|exiting now",
    r"\b(?:command|lto-wrapper|subprocess) failed|could not compile|linking with .* failed",
    r"^failed:? (?:\[code=\d++\] )?\S+\.(?:o|obj|so|a|exe)\b|execution failed for|failure running",
    r"failed to run custom build|didn't exit succ|\bprocess .* returned an error",
    r"subprocess-exited|did not (?:run|complete) succ|-(?:generation|install|build)-fail|no available output",
    r"(?:failed (?:to build|building)|could not build) (?:installable |one or more )?wheel",
    r"package was not generated|^CPack Error: (?:Error wh|Problem compressing)",
    r"^\W*+(?:npm )?err\S* (?:code|path|command|location|workspace|errno)\b",
)
GIVES_UP = r"\++ exit [1-9]"  # As `set -x` echoes it.
FAILED_ITEM = _any(
    rf"^\W*+(?:FAIL(?:ED)?\b|not ok \d|\d++\) )|^(?!● ++\W){_CROSS}",
    r"(?:\.\.\. ?|\s)(?:FAILED|FAIL|ERROR)$|\.\.\.Failed$",
)
# Names what failed, and stops there.
ONLY_FAILED = r"^[^:]*+(?::[^:]*+)?(?<= failed)$|^[^:]* failed[.!]$|^Failed to (?:build|compile)[^:]*+$"
TEST_FAILED = r"\bFAIL(?:ED)?\b|(?i:\bfailed test|\btest failed)\b"
# A line that has no other words than these is a wrapper's too.
STATUS_WORD = _any(
    r"an?|and|the|of|for|in|on|at|to|with|by|is|are|was|were|has|have|there|this|that|its?|during|while",
    r"what|went|wrong|err(?:ors?)?|fatal|fail(?:s|ed|ing|ures?)?|exception|incomplete|unsuccessfully",
    r"build(?:s|ing)?|built|compil(?:e|ation)|make|ninja|npm|cmake|configur(?:e|ing)|dependencies|update",
    r"commands?|process|script|lifecycle|steps?|jobs?|tasks?|targets?|run(?:ning)?|execut(?:ion|ing)",
    r"tests?|suites?|checks?|results?|summary|total|short|info|report|details|logs?|output|following",
    r"completed|finished|stopped|aborting|exiting|found|returned|occurred|detected|multiple",
    r"passed|skipped|warnings?|all|some",
)

# Lines that are no reason, whatever words they hold.

DETAIL = _any(
    r"\W*+$|##\[|shell: |[-dl][-rwx]{9}",
    # A stack frame.
    r"at [^\s(]++ ?(?:\(.*|\[.*)?$|at (?:async|new) |File \".*\", line \d|#\d++ ++0x|\.\.\. \d++ more",
    r"from \S+:\d|\S+:\d++(?::in [`'].*| \+0x\w++|:\d++:?)?$|Traceback \(|In file included from",
    r"Call Stack |\S+:\d++ \(\w++\)$",
    # Quoted source.
    r"raise |throw |(?:>+ *+)?\d++ *+(?:\d++ *+)?[|│]|[|│╵] *+[~^]|Line \|$",
    # An echoed command, or the help on an option.
    r"\++ |\[command\]|\$ |echo |-{1,2}[A-Za-z][\w-]*+(?:[ =,]|$)",
    r"(?:\S++ )?(?:= )?(?i:note|hint|help|notice|debug)[:\]]",
)
CODE_OR_DATA = _any(
    r"[;{]$|\(.*\)[})]$",
    r"^[\w\"']++: \S+,$|^\w++: (?:true|false|null|undefined|'\w++')$|^\[\{",
    r"^[A-Z][\w ]++:?  ++[\d /().%]++$",  # A row of statistics.
)
ADVICE = _any_case(
    r"for (?:more|further|full|additional) (?:info|detail|log|on)|more (?:info|details?) (?:at|can|is)",
    r"\b(?:re-?)?run (?:\w++ )?(?:with|using) |complete log of|--help\b",
    r"^\W*+(?:see|visit|try|use(?! of)|if you|you can|to (?:see|fix|get))\b",
    r"^\W*+please (?:see|refer|read|report|submit)|please (?:open|file) an? (?:issue|bug)",
)
# Whatever failed before this was a probe.
CONFIGURED = r"^-- (?:Configuring done|Build files have been written)|^config\.status: creating"
SUCCESS = _any(
    r"^(?:[✓✔√✅]|ok\b|PASS(?:ED)?\b|--- PASS|BUILD SUCCESS|Done in \d)|\bSuccessfully ",
    r"^(?i:\[ *+(?:ok|pass(?:ed)?) *+\])",
    r"(?:\.\.\. ?|[ .]{3})(?:ok|OK|Passed|PASSED|PASS)\b|\bPASSED(?: ++\[.*)?$|:PASS$",
    r"100% tests passed|test result: ok|^=* ?\d++ passed(?!.*fail)",
    CONFIGURED,
    r"(?i:\b(?<!not complete )(?<!not run )(?<!not )successful(?:ly)?\W*+$|^\S+: success$)",
    r"(?i:(?<!\b0 )(?<!not )\bsucceeded(?:\W*+$| at | in ))",
    r"(?i:\ball (?:\d++ )?tests passed\W*+$)",
)
# Trouble that the program says it will get over.
TOLERATED = _any_case(
    r"\b(?:retrying|will retry|trying again|ignor(?:ed|ing)|continuing|falling back|non-fatal|skipping)\b",
    r"\b(?:as expected|expected (?:error|failure)|xfail)|\(optional\)",
)
# A command that a script echoes as it starts it, unless the script only reports or gives up.
_REPORTS = "echo|printf|exit|return|false|set|local|test|cat|tail|grep|find|ls|rm|d[fu]|free|dmesg|s?ccache"
COMMAND = rf"(?:\++ |\[command\])(?!(?:{_REPORTS})\b|\w++=)[a-z./]"
# The first word of `Unpacking gears`.
_DOING = r"(?i:(?!miss|warn|expect|conflict|\w*thing|str|dur|fail|abort|exit)[a-z]{2,}ing)\b"
_COMPLAINS = _words(r"fail\w*+|error|not|is|are|needs|requires|must|differs|mismatch|issues")
PROGRESS = _any(
    r"\[ *+\d++(?:%|,?\d*+ ?/ ?[\d,]++)\] |\d++(?:\.\d++)?%|-- |(?:Get|Hit|Ign):\d|=== RUN|\[ RUN",
    rf"checking |(?:\w++: |\W++)?{_DOING}(?!.*{_COMPLAINS})",
    r"\S*make\S*: (?:Enter|Leav)ing |Requirement already|index \w++\.\.",
    r"(?i:done)\W*+$",  # An exit trap prints it after a failure too.
)
CLEAN_UP = _any_case(
    r"^(?:##\[group\]|\W*+)(?:\w++: )?"
    r"(?:clean(?:ing|ed)? ?-?up|tear(?:ing)? ?down|shutting down|stopping|terminat(?:e|ing)|killing)\b"
    r"(?! called| due)",
    r"no such (?:process|container)",
    r"^\++ (?:trap|\w*clean_?up|\w*tear_?down|on_?exit|p?kill|docker (?:rm|stop|logs))",
    r"\b(?:collect|gather|sav|dump|print|show|upload)ing (?:\w++ ){0,2}"
    r"(?:logs?|results|diagnostics|core ?dumps)\b",
)
