"""From what a link should say to an edit of its source. Nothing here needs the prover.

An edit is offered only if the reader, given the edited tokens, reads the link as it was proposed.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from rpsym.links.passages import Passage, Position, Span, Text, fresh
from rpsym.links.retyping import Retyping, retypings, transposings
from rpsym.links.typists import Typist
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.claims.steps import Paper
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.parser import parse
from rpsym.paper.syntax.pieces import Row, spell
from rpsym.paper.syntax.tree import Tree
from rpsym.records.proposals import Proposal
from rpsym.records.results import StepResult
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.likeness import likeness

Side = Literal["left", "sign", "right"]
_MOST_GUESSES = 120
_LONGEST_QUOTE = 48
_DECIDED = ("proved", "conditional", "cited")
_SIGNS = {"<": "<", ">": ">", "<=": r"\leq", ">=": r"\geq"}
_MIRRORS = [("<", ">"), (r"\lt", r"\gt"), (r"\preceq", r"\succeq"), (r"\preccurlyeq", r"\succcurlyeq"), ("≤", "≥")]
_MIRRORS += [(rf"\le{end}", rf"\ge{end}") for end in ("", "q", "qq", "qslant")]
_MIRRORED = dict(_MIRRORS) | {b: a for a, b in _MIRRORS}
_REVERSED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


@dataclass(frozen=True)
class Fix:
    """`new` takes the place of `old`, which runs from `start` up to `stop`. Lines and columns count from 1.

    The terms and the sides are LaTeX without macros. The side is `shared` if it also belongs to another link.
    """

    description: str
    file: str
    start: Position
    stop: Position
    old: str
    new: str
    old_term: str
    new_term: str
    side: Side
    old_side: str
    new_side: str
    shared: bool

    def applied(self, text: str) -> str:
        starts = [int(text.startswith("\ufeff")), *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
        start, stop = (starts[line - 1] + column - 1 for line, column in (self.start, self.stop))
        return text[:start] + self.new + text[stop:]


def fixes(result: StepResult, source: Callable[[str], str], others: Iterable[StepResult] = ()) -> list[Fix]:
    """The edits that would mend a refuted or suspect link, best first. `source` gives the text of a file.

    `others` are results of the same paper. A link's left side is not touched if the link before was decided with it.
    If that link fails too, one slip in the side that they share is likelier than two.
    """
    origin = result.step.origin
    if origin is None or not result.proposals:
        return []
    link = origin.paper.facts.statements[origin.number]
    found = _fixes(origin.paper, link, result.proposals, source)
    numbers = [each.number for each in link.before[-1:] if each.right == link.left]
    earlier = next((x for x in others if x.step.origin and x.step.origin.number in numbers), None)
    if earlier is not None and earlier.verdict in _DECIDED:
        return [fix for fix in found if fix.side != "left"]
    if earlier is not None:
        carried = [x for x in _fixes(origin.paper, link.before[-1], earlier.proposals, source) if x.side == "right"]
        found = [
            *(replace(fix, side="left") for fix in carried),
            *(x for x in found if x.side == "left" or not carried),
        ]
    return list({(fix.start, fix.stop, fix.new): fix for fix in found}.values())


def _fixes(paper: Paper, link: Statement, proposals: Iterable[Proposal], source: Callable[[str], str]) -> list[Fix]:
    parts = link.setting.sentence.parts if link.setting.sentence else []
    formula = next((x for x in parts if isinstance(x, Formula) and link.place[1:4] in (t[1:4] for t in x.tokens)), None)
    found: list[Fix] = []
    for proposal in sorted(proposals, key=lambda x: not x.is_proved) if formula and link.left and link.right else ():
        with suppress(InputError):
            assert formula is not None
            passage = Passage(formula, link.place.file, source(link.place.file))
            found += islice(_Fixer(paper, link, passage, proposal).fixes(), 1)
        # The others have only been tried in a few instances.
        if found and proposal.is_proved:
            break
    return found


class _Noting(Reading):
    """A reading that keeps what each tree was read as."""

    def __init__(self, paper: Paper, link: Statement, *, exact: bool, unsized: bool) -> None:
        super().__init__(paper.evidence, Scope(paper.facts, link), exact=exact, unsized=unsized)
        self.terms: dict[Tree, list[n.Term]] = defaultdict(list)

    def term(self, tree: Tree, context: Context) -> n.Term:
        self.terms[tree].append(term := super().term(tree, context))
        return term


class _Fixer:
    def __init__(self, paper: Paper, link: Statement, passage: Passage, proposal: Proposal) -> None:
        self._paper = paper
        self._link = link
        self._passage = passage
        self._proposal = proposal
        self._terms: dict[Tree, list[n.Term]] = {}

    def fixes(self) -> Iterator[Fix]:
        link, wanted = self._link, self._proposal.relation
        try:
            relation = self._read(link.left, link.right)
        except Clash:
            typist = Typist(self._passage, link, self._terms)
            yield from self._confirmed([[*transposings(typist, link.right), *transposings(typist, link.left)]])
            return
        if not (isinstance(relation, n.Compare) and isinstance(wanted, n.Compare)):
            return
        sides, others = ([likeness(x.lhs), likeness(x.rhs)] for x in (relation, wanted))
        if others in (sides, sides[::-1]):
            yield from self._turned(relation.op, wanted.op, swapped=others != sides)
            return
        typist = Typist(self._passage, link, self._terms)
        for old, new in ((relation.rhs, wanted.rhs), (relation.lhs, wanted.lhs)):
            yield from self._confirmed(retypings(typist, old, new))

    def _read(self, left: Row, right: Row, unsized: bool = False) -> n.Relation:
        reading = _Noting(self._paper, self._link, exact=self._proposal.exact, unsized=unsized)
        self._terms = reading.terms
        sides = parse(left, self._link.setting.notation), parse(right, self._link.setting.notation)
        try:
            return reading.shapes.settled(reading.relation(self._link, sides))
        except Clash:
            if unsized:
                raise
        return self._read(left, right, unsized=True)

    def _turned(self, old: str, new: str, swapped: bool) -> Iterator[Fix]:
        at = self._passage.at(self._link.place)
        if at is None or self._link.place.depth or (swapped and old != new):
            return
        typed = self._passage.words[at]
        if sign := _MIRRORED.get(typed) if swapped or _REVERSED.get(old) == new else _SIGNS.get(new):
            signs = fresh(typed), fresh(sign)
            yield self._fix(Retyping(Span(at, at + 1), signs[1], *signs), "sign", *(pieces_of(x.tokens) for x in signs))

    def _confirmed(self, groups: Iterable[list[Retyping]]) -> Iterator[Fix]:
        link, wanted = self._link, likeness(self._proposal.relation)
        guesses = (guess for group in groups for guess in sorted(dict.fromkeys(group), key=self._cost))
        for guess in islice(guesses, _MOST_GUESSES):
            is_left = guess.span.start < (self._passage.at(link.place) or 0)
            old = link.left if is_left else link.right
            with suppress(InputError):
                new = self._passage.side(old, guess.span, guess.text)
                if new and likeness(self._read(*((new, link.right) if is_left else (link.left, new)))) == wanted:
                    yield self._fix(guess, "left" if is_left else "right", old, new)

    def _cost(self, guess: Retyping) -> tuple[bool, int, int]:
        """Braces are added only where they are needed."""
        typing = sum(map(len, self._passage.edit(guess.span, guess.text)[2:]))
        return guess.text.source.startswith("{"), typing, len(guess.text.source)

    def _fix(self, guess: Retyping, side: Side, old: Row, new: Row) -> Fix:
        link = self._link
        neighbours = [each for each in link.setting.statements if each is not link]
        shared = any(old == (each.right if side == "left" else each.left) for each in neighbours)
        return Fix(
            _described(guess.old, guess.new),
            link.place.file,
            *self._passage.edit(guess.span, guess.text),
            _spelled(pieces_of(guess.old.tokens)),
            _spelled(pieces_of(guess.new.tokens)),
            side,
            _spelled(old),
            _spelled(new),
            shared,
        )


def _spelled(row: Row) -> str:
    return spell([piece for piece in row if piece.kind != "gap"])


def _described(old: Text, new: Text) -> str:
    def quoted(text: Text) -> str:
        shown, half = " ".join(text.source.split()), _LONGEST_QUOTE // 2
        return f"`{shown}`" if len(shown) <= _LONGEST_QUOTE else f"`{shown[: half - 2]} ... {shown[2 - half :]}`"

    if old.source and new.source:
        return f"Replace {quoted(old)} by {quoted(new)}"
    return f"Insert {quoted(new)}" if new.source else f"Delete {quoted(old)}"
