"""Files that follow from the code. `UPDATE_SNAPSHOTS=1 pytest tests/render` rewrites them; read the diff."""

import json
import os

import pytest

from bot.render.comment import render_comment
from bot.render.full import render_full
from bot.render.json_format import json_schema
from bot.render.terminal import render_terminal
from bot.render.trends.json_report import json_schema as history_schema
from tests.render.reports import RUN, failing_report, green_report
from tests.support import ROOT

SNAPSHOTS = {
    "tests/render/snapshots/comment-failing.md": lambda: render_comment(failing_report(), RUN) + "\n",
    "tests/render/snapshots/comment-green.md": lambda: render_comment(green_report(), RUN) + "\n",
    "tests/render/snapshots/full-failing.md": lambda: render_full(failing_report(), 65_535),
    "tests/render/snapshots/terminal-failing.txt": lambda: render_terminal(failing_report(), 80, False),
    "docs/report.schema.json": lambda: json.dumps(json_schema(), indent=2) + "\n",
    "docs/history.schema.json": lambda: json.dumps(history_schema(), indent=2) + "\n",
}


@pytest.mark.parametrize("path", SNAPSHOTS)
def test_the_file_is_what_the_code_writes(path):
    written = SNAPSHOTS[path]()
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (ROOT / path).write_text(written, encoding="utf-8")
    assert written == (ROOT / path).read_text(encoding="utf-8")
