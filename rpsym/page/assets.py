"""The styles and scripts that a page holds, and the policy that lets nothing else run or load."""

import hashlib
import re
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).parent


class Assets(NamedTuple):
    """`first` is a script for the very start of the page."""

    policy: str
    first: str
    style: str
    script: str


@cache
def assets(live: bool) -> Assets:
    first = _read("static/version.js")
    style = _with_fonts(_read("katex/katex.min.css")) + _read("static/marks.css") + _read("static/page.css")
    own = "".join(_read(f"static/{name}.js") for name in ("typeset", "page", *["live"] * live))
    script = f"/*\n{_read('katex/LICENSE')}*/\n{_read('katex/katex.min.js')}\n(() => {{\n'use strict';\n{own}}})();\n"
    directives = (
        "default-src 'none'",
        f"script-src {_hash(first)} {_hash(script)}",
        f"style-src {_hash(style)}",
        # KaTeX sizes its drawings by their style attributes.
        "style-src-attr 'unsafe-inline'",
        "font-src data:",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        *["frame-src 'self' file:"] * live,
    )
    return Assets("; ".join(directives), first, style, script)


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _with_fonts(style: str) -> str:
    def inline(found: re.Match[str]) -> str:
        return f"src:url(data:font/woff2;base64,{b64encode((_HERE / 'katex' / found[1]).read_bytes()).decode()})"

    return re.sub(r"src:url\((fonts/[\w-]+\.woff2)\)[^}]*", inline, style)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
