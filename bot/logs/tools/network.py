"""Downloads that fail, for curl, wget, git, apt, pip, uv, conda, npm, docker and actions; and a dead driver.

Scripts retry these or ignore them, so one counts only when the step did nothing but clean up afterwards,
and even then only where no other error is known. A 404 or a refused login is never the network's fault.
"""

import re
from itertools import chain, islice

from bot.logs.line_kinds import LABELLED, wording_of
from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.steps import ends_step
from bot.logs.tools.places import quotes_source, unwrapped
from bot.model.log import Category

_STATUSES = {
    429: "Too Many Requests",
    500: "Internal Server Error",
    502: "Bad Gateway",
    503: "Service Unavailable",
    504: "Gateway Time",
}
_CURL_TRANSPORT = (5, 6, 7, 16, 18, 28, 35, 52, 55, 56, 92)  # Whatever words its version has for them.
_NETWORK = (
    *("Could not resolve host", "Couldn't resolve host", "Could not resolve proxy", "Could not resolve '"),
    *("Temporary failure in name resolution", "Temporary failure resolving", "Name or service not known"),
    *("unable to resolve host", "failed to lookup address", "nodename nor servname", "no such host"),
    *("No such host is known", "remote name could not be resolved", "Unknown host: ", "UnknownHostException"),
    *("getaddrinfo EAI_AGAIN", "getaddrinfo ENOTFOUND", "ECONNRESET", "ETIMEDOUT", "socket hang up"),
    *("Connection timed out", "connection timed out", "Connect timed out", "connect timed out"),
    *("Read timed out", "Operation timed out", "operation timed out", "Timeout was reached"),
    *("Connection reset", "connection reset by peer", "Connection was reset", "Network is unreachable"),
    *("No route to host", "Failed to connect to ", "Couldn't connect to server", "Could not connect to "),
    *("Unable to connect to the remote server", "Connection failed [IP", "Connection broken: "),
    *("Failed to establish a new connection", "Remote end closed connection", "Empty reply from server"),
    *("TLS handshake timeout", "i/o timeout", "Client.Timeout exceeded", "HttpClient.Timeout of"),
    *("SSL_ERROR_SYSCALL", "GnuTLS recv error", "gnutls_handshake() failed", "transfer closed with"),
    *("RPC failed; curl", "RPC failed; HTTP 5", "fatal: early EOF", "unexpected disconnect while reading"),
    *("HTTP Error 5", "HTTP Error 429", "HTTP error 5"),
    *("Unexpected HTTP response: 5", "Unexpected HTTP response: 429", "HTTP 000 CONNECTION FAILED"),
    *("Error: Service Unavailable", "Error: Internal Server Error", "Error: Bad Gateway"),
    # MSBuild puts a space before the colon.
    *(
        f"{lead} {code}"
        for lead in ("returned error:", "returned error :", "status code")
        for code in (50, 52, 429)
    ),
    *("too many 50", "too many 429 ", "Max retries exceeded with url"),
    *("toomanyrequests", "rate limit exceeded", "Hash Sum mismatch", "Mirror sync in progress"),
    *("Could not get lock /var/", "Curl error (28)", "Curl error (6)", "Download error (28)"),
    "SSL connect error",
    "Failure when receiving data from the peer",
    "tunnel failed, response 5",
    "was not closed cleanly",
    *("forcibly closed by the remote host", "did not properly respond after", "returned an error: (50"),
    *("Request timeout", "equest timed out"),
    *(f"curl: ({code})" for code in _CURL_TRANSPORT),
    *(f"Error {code} downloading" for code in _STATUSES),
    *(f"{code}{gap}{words}" for code, words in _STATUSES.items() for gap in (" ", "  ", ": ", " (")),
)
_HOST = (
    "NVIDIA-SMI has failed",
    "Failed to initialize NVML",
    "No devices were found",
    "Unable to determine the device handle for GPU",
    "could not select device driver",
    "nvidia-container-cli: ",
    "ROCk module is NOT loaded",
    "Unable to open /dev/kfd",
    "error gathering device information",
    "Cannot connect to the Docker daemon",
    "storage quota has been hit",
    "libcuda.so.1: cannot open shared object",
)
_NOT_THE_NETWORK = r"localhost|127\.0\.0\.1|\[::1\]|Retry\(total=[1-9]|^\+|(?:error:|response) 40\d"
_REFUSED = r"\b40[134]\b(?![./-])|[Aa]uthentication failed|not found in upstream|manifest unknown"
# What tools and scripts say while they give up.
_GIVING_UP = (
    r"(?i)^\W*$|^\s|^\+|^##\[|^(?:E|W|Err|Ign):|^npm |^tar: |^gzip: |^g?make.*\*\*\*|^ninja: build stopped"
    r"|download|fetch|clon(?:e|ing)|retry|retries|attempt|\btry|sleep|waiting|back off|giving up|https?\b"
    r"|url|connect|network|resolv|socket|exit(?:ed)? (?:code|status|with)|non-zero|traceback|above exception"
    r"|matching distribution|satisfies the req|package lists|dependency tree|state information|index-pack"
    r"|bytes of body|RPC failed|Failed to recurse|remote end"
    r"|docker|nvidia|nvml|driver|--:--|\[notice\]|^Elapsed: |failed to solve"
    r"|subprocess|end of output|^#\d+ (?:ERROR|CANCELED)|^Prepare all required actions"
    r"|start containers|video group|hsa api|HSA_STATUS"
)
# Another try, or another command, begins. If no failure follows, it worked.
_TRYING = (
    r"(?i:will retry|retrying(?! \(Retry\(total=0)|before retry|try(?:ing)? again in|before trying again)"
    r"|^\++ (?!\w++=|exit|return|false|sleep|echo|\[|\(\(|for )"
)
_GAVE_UP = r"(?i)giving up|after \d+ (?:attempts|retries|tries)|abort"
_EXIT_TRAP = r"\++ \w*(?:epilogue|clean_?up|tear_?down|on_?exit|on_?err)\w*$"
# Of apt and git. A step that exits with a tool's own code ended on that tool. curl states its code.
_EXIT_CODES = {"E: ": "100", "fatal: ": "128"}
_MAX_RETRIES = 3  # A script's loop announces a retry after its last try too.
_REACH = 300
_FETCH_REACH = 60


def is_network_error(text: str) -> bool:
    return any(phrase in text for phrase in _NETWORK) and not re.search(_NOT_THE_NETWORK, text)


class Network(Reader):
    name = "network"
    cues = tuple(phrase.encode() for phrase in (*_NETWORK, *_HOST))

    _read_to = 0

    def read_line(self, line: Line) -> None:
        unread = line.offset >= self._read_to and not quotes_source(line.text)
        if unread and _is_infra_error(line.text) and self._ends_the_step(line):
            errors = [*_chain_before(line), line.text]
            # The outermost error says what failed, and the innermost why.
            message = " ".join(dict.fromkeys(unwrapped(text) for text in (errors[0], errors[-1])))
            message = re.sub(r"^(?:error|Error|ERROR|fatal|E): ", "", message)
            self.state.add_error(
                line, Category.INFRA, message, tool=self.name, excerpt=errors, rank=Rank.HINT
            )

    def _ends_the_step(self, line: Line) -> bool:
        trying = bool(re.search(_TRYING, line.text))
        refusable = "rate limit" not in line.text  # GitHub answers that with a 403.
        last, seen, tries = line, 0, 0
        for later in line.following(_REACH):
            self._read_to = later.offset
            if ends_step(later):
                return not trying or tries >= _MAX_RETRIES
            failed_again = _is_infra_error(later.text)
            if refusable and re.search(_REFUSED, later.text):
                return False
            if re.match(_EXIT_TRAP, later.text) or not (failed_again or re.search(_GIVING_UP, later.text)):
                return not trying and self._only_cleans_up(last, later)
            last = later if failed_again else last
            if re.search(_TRYING, later.text):
                trying, tries = True, tries + 1
            elif failed_again or later.marked or re.search(_GAVE_UP, later.text):
                trying = False
            seen += 1
        return seen < _REACH and not trying

    def _only_cleans_up(self, error: Line, first: Line) -> bool:
        """The rest of the step has no complaint, and is an exit trap or ends with the failed tool's code."""
        for later in chain([first], first.following(_REACH)):
            self._read_to = later.offset
            if ends_step(later):
                own_code = later.text.endswith(f" exit code {own_exit_code(error.text)}.")
                return own_code or bool(later.marked and re.match(_EXIT_TRAP, first.text))
            if wording_of(later.text).strength >= LABELLED or _is_infra_error(later.text):
                break
        return False


def own_exit_code(text: str) -> str | None:
    """The code with which the tool that printed this error exits, if that is distinctive."""
    if stated := re.match(r"curl: \((\d++)\)", text):
        return stated[1]
    return next((code for label, code in _EXIT_CODES.items() if text.startswith(label)), None)


def _is_infra_error(text: str) -> bool:
    return is_network_error(text) or any(phrase in text for phrase in _HOST)


def last_download_error(line: Line) -> str | None:
    """For a tool that only says that git or Conan failed. Each try prints an error, and the last counts."""
    earlier = map(unwrapped, line.before(_FETCH_REACH))
    complaints = (text for text in earlier if text.startswith(("fatal: ", "ERROR: ")))
    last = next((text for text in complaints if "index-pack" not in text), "")
    return next(filter(is_network_error, (last, *line.before(4))), None)


def _chain_before(line: Line) -> list[str]:
    """Rust programs print an error, then its causes."""
    earlier: list[str] = []
    for text in islice(line.before(), 10):
        if not unwrapped(earlier[-1] if earlier else line.text).startswith(("Caused by: ", "├─▶", "╰─▶")):
            break
        earlier.append(text)
    return earlier[::-1]
