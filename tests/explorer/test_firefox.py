"""The explorer's main path in a stock Firefox. Playwright needs its own build, so this speaks Marionette."""

import json
import re
import shutil
import socket
import subprocess

import pytest

from bot.analysis.report import build_report
from bot.render.html import render_html
from tests.explorer.runs import matrix_run, name_of_test

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Any free port, and none of the browser's own traffic.
PREFERENCES = {
    "marionette.port": 0,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}

pytestmark = pytest.mark.skipif(not FIREFOX, reason="firefox is not on PATH")


class Firefox:
    """Sends WebDriver commands. Each message is its length, a colon, and JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession", timeouts={"implicit": 30_000})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def find_all(self, selector):
        """Waits for at least one."""
        found = self.send("FindElements", using="css selector", value=selector)
        return [element for reference in found for element in reference.values()]

    def texts(self, selector):
        return [self.send("GetElementText", id=element)["value"] for element in self.find_all(selector)]


@pytest.fixture
def firefox(tmp_path):
    settings = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()
    )
    (tmp_path / "user.js").write_text("".join(settings))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            port = next(found[1] for line in process.stdout if (found := re.search(r"on port (\d+)", line)))
            with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


def test_a_test_is_found_and_its_view_survives_a_reload(firefox, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render_html(build_report([matrix_run(jobs=104)])), encoding="utf-8")
    firefox.send("Navigate", url=path.as_uri())
    assert [len(firefox.find_all(f"#matrix .heat {kind}")) for kind in ("button", ".failed")] == [104, 14]
    firefox.send("ElementSendKeys", id=firefox.find_all("#tests input")[0], text="sort sizes_0")
    firefox.send("ElementClick", id=firefox.find_all("#tests .link")[0])
    firefox.send("ElementClick", id=firefox.find_all("#tests .heat .failed")[-1])
    firefox.send("Refresh")
    assert firefox.texts("#tests .link") == [name_of_test(0)]
    assert firefox.texts("#tests .detail a") == ["thrust / clang 14 C++20"]
    assert len(firefox.find_all("#jobs tbody .track")) == 20
