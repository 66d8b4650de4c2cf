"""Turn a paper into a document."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rpsym.paper.claims.declarations import declare
from rpsym.paper.claims.steps import Paper
from rpsym.paper.facts.dismissals import dismissed
from rpsym.paper.facts.gather import gather
from rpsym.paper.structure.outline import outline
from rpsym.paper.structure.scan import Text, scan
from rpsym.paper.tex.tokens import Token
from rpsym.records.document import Document, Lines


def paper_of(text: Text) -> Paper:
    """All that it states."""
    facts = gather(outline(text.events), declare)
    return Paper(facts, text.digest, frozenset(dismissed(text.dismissals, facts.statements)))


def read_paper(
    path: Path,
    context: Path | None = None,
    root: Path | None = None,
    only: Sequence[Lines] = (),
    begin: Callable[[], None] = lambda: None,
    edited: Mapping[str, str] | None = None,
    drafts: bool = False,
) -> Document:
    """The steps of a paper, or those on some lines. A link that cannot be read has no relation, and says why.

    `begin` is called as each link is taken up. With `drafts`, most may be left unread until they are checked.
    """
    text = scan(path, context, root, edited)
    paper = paper_of(text)

    def wanted(place: Token) -> bool:
        return not only or any(each.has(place.file, place.line) for each in only)

    steps = tuple(paper.steps(wanted, begin, drafts and not only))
    return Document(text.title, str(path), steps, given=tuple(paper.given(wanted)), files=text.files)
