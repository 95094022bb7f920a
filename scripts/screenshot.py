"""Draws the example's comment, as GitHub's Markdown parser reads it, to docs/images/comment.png.

    uv run scripts/screenshot.py

Needs chromium and a colour emoji font. The style only resembles GitHub's.
"""

import shutil

import cmarkgfm
from cmarkgfm.cmark import Options
from playwright.sync_api import sync_playwright

from tests.support import ROOT, ci_verdict

PICTURE = ROOT / "docs/images/comment.png"
STYLE = """
body { margin: 0; color: #1f2328; font: 14px/1.5 Inter, "Noto Sans", "Liberation Sans", sans-serif; }
article { width: 800px; background: white; border: 1px solid #d1d9e0; border-radius: 6px; overflow: hidden; }
header { padding: 8px 16px; color: #59636e; background: #f6f8fa; border-bottom: 1px solid #d1d9e0; }
header b { color: #1f2328; }
header small { padding: 1px 6px; border: 1px solid #d1d9e0; border-radius: 1em; }
main > * { margin: 16px; }
h3 { font-size: 1.25em; line-height: 1.25; }
h3, b, strong, th { font-weight: 600; }
a { color: #0969da; text-decoration: none; }
code { padding: .2em .4em; background: #eff1f3; border-radius: 6px; font: 85% "Liberation Mono", monospace; }
h3 code { font-size: inherit; padding: 0 .2em; }
pre { padding: 16px; background: #f6f8fa; border-radius: 6px; overflow: hidden; line-height: 1.25; }
pre code { padding: 0; background: none; }
table { border-collapse: collapse; }
th, td { padding: 6px 13px; border: 1px solid #d1d9e0; }
tr:nth-child(even) { background: #f6f8fa; }
"""


def comment_page():
    example = ("examples/pull-request", "--base", "examples/main")
    done = ci_verdict("report", *example, "--format", "comment", cwd=ROOT)
    if done.returncode:
        raise SystemExit(done.stderr)
    # In a comment, GitHub keeps line breaks and simple HTML.
    options = Options.CMARK_OPT_HARDBREAKS | Options.CMARK_OPT_UNSAFE
    comment = cmarkgfm.github_flavored_markdown_to_html(done.stdout, options)
    header = "<header><b>github-actions</b> <small>bot</small> commented</header>"
    return f"<!doctype html><style>{STYLE}</style><article>{header}<main>{comment}</main></article>"


def main():
    if not (chromium := shutil.which("chromium")):
        raise SystemExit("Install chromium first.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(device_scale_factor=1.5)
        page.set_content(comment_page())
        page.locator("article").screenshot(path=PICTURE, omit_background=True)
    print(f"Wrote {PICTURE.relative_to(ROOT)}, {PICTURE.stat().st_size // 1000} KB.")


if __name__ == "__main__":
    main()
