"""Words and formulas as Markdown with mathematics, for Jupyter."""

import re

from rpsym.terms.nodes import Node
from rpsym.typeset.printer import latex
from rpsym.typeset.words import marked


def formulas(*nodes: Node) -> str:
    return ", ".join(f"${latex(node)}$" for node in nodes)


def words(text: str) -> str:
    """Text in which $...$ is mathematics."""
    return marked(text, plain, str)


def plain(text: str) -> str:
    """Character references are text to Markdown and to HTML alike. A span hides a dollar sign from MathJax."""
    shown = re.sub(r"[\\`*_{}\[\]<>&#|~$]", lambda sign: f"&#{ord(sign[0])};", re.sub(r"\s+", " ", text))
    return shown.replace("&#36;", "<span>&#36;</span>")
