"""Turn a paper into a document."""

from collections.abc import Callable, Sequence
from pathlib import Path

from rpsym.paper.claims.declarations import declare
from rpsym.paper.claims.steps import Paper
from rpsym.paper.facts.gather import gather
from rpsym.paper.structure.outline import outline
from rpsym.paper.structure.scan import scan
from rpsym.paper.tex.tokens import Token
from rpsym.records.document import Document, Lines


def open_paper(path: Path, context: Path | None = None, root: Path | None = None) -> tuple[str, Paper]:
    """The title of a paper, and all that it states."""
    text = scan(path, context, root)
    return text.title, Paper(gather(outline(text.events), declare), text.digest)


def read_paper(
    path: Path,
    context: Path | None = None,
    root: Path | None = None,
    only: Sequence[Lines] = (),
    begin: Callable[[], None] = lambda: None,
) -> Document:
    """The steps of a paper, or those on some lines. A link that cannot be read has no relation, and says why.

    `begin` is called as each link is taken up.
    """
    title, paper = open_paper(path, context, root)

    def wanted(place: Token) -> bool:
        return not only or any(each.has(place.file, place.line) for each in only)

    return Document(title, str(path), tuple(paper.steps(wanted, begin)), given=tuple(paper.given(wanted)))
