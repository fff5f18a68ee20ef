"""The manual's examples run: `python` blocks, and the `$ exactcmdp` lines of `console` blocks.

A command must exit with 0, or with the status in its comment, as in `# exits 1`. It must show some
of its output, unless that goes to a file.
"""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import run_cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: title=\"(.+?)\")?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def squeezed(text):
    return " ".join(text.split())


def run_session(session):
    for exchange in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, *shown = exchange.splitlines()
        program, *arguments = shlex.split(line, comments=True)
        assert program == "exactcmdp", f"put commands that cannot be tested in an sh block: {line}"
        target = None
        if ">" in arguments:
            *arguments, _, target = arguments
        result = run_cli(*arguments)
        status = re.search(r"# exits (\d)", line)
        assert result.exit_code == (int(status[1]) if status else 0), f"{line}\n{result.stderr}"
        shown = [text for text in shown if text.strip() and "…" not in text]
        assert shown or target, f"show some of the output of: {line}"
        if target:
            Path(target).write_text(result.stdout, encoding="utf-8")
        for text in shown:
            assert squeezed(text) in squeezed(result.output), line


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def has_examples(page):
    return any(
        kind in ("python", "console") for kind, _, _ in BLOCK.findall(page.read_text("utf-8"))
    )


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for kind, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif kind == "python":
            exec(compile(body, page.name, "exec"), namespace)
        elif kind == "console":
            run_session(body)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], name
