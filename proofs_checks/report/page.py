"""The report's page. It loads nothing, runs no script, and holds every witness in full."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from exactcmdp import __version__
from exactcmdp.support.display import exact_text
from proofs_checks.claim_result import PROOFS_PAGE
from proofs_checks.report.figures import Figure
from proofs_checks.results import Audit
from proofs_checks.summary import summary

_PACKAGE = Path(__file__).parents[1]
_PROOFS = _PACKAGE.parent / PROOFS_PAGE, _PACKAGE / "theorems.md"  # in a checkout, and in a wheel


def _tight(text: str) -> str:
    """Keep a line from breaking inside "δ = 1/10"."""
    return text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")


def _written_proofs() -> Markup:
    """The manual's page as a section of this one. Links to its other pages become plain text."""
    source = next(path for path in _PROOFS if path.exists()).read_text(encoding="utf-8")
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse(source)
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        if token.type.startswith("heading"):
            token.tag = f"h{int(token.tag[1]) + 1}"
        if token.type == "heading_open":
            anchor = re.sub(r"[^\w -]", "", following.content.lower()).replace(" ", "-")
            token.attrSet("id", f"proof-{anchor}")
        for link in (child for child in token.children or () if child.type == "link_open"):
            target = str(link.attrs.pop("href"))
            if target.startswith("#"):
                link.attrSet("href", f"#proof-{target[1:]}")
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


def render(audit: Audit, figures: Sequence[Figure] = ()) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"tight": _tight, "base64": lambda svg: base64.b64encode(svg).decode()}
    has_proofs = any(claim.written_proof for claim in audit.claims)
    return environment.get_template("report.html").render(
        audit=audit,
        seed=exact_text(audit.seed),
        summary=summary(audit.claims),
        figures=figures,
        proofs=_written_proofs() if has_proofs else None,
        proofs_page=PROOFS_PAGE,
        version=__version__,
    )
