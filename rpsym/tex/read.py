"""Turn the links of a paper's displays into steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rpsym.document import Document, Step
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.tex import caveats, conditions, shapes
from rpsym.tex.clauses import Chain, chains_of
from rpsym.tex.declarations import Declarations
from rpsym.tex.displays import Directive, Formula, scan
from rpsym.tex.markup import pieces_of
from rpsym.tex.parser import read_term
from rpsym.tex.pieces import Piece, Row, brief, inside, outside, spell, split
from rpsym.tex.scope import Broken, Function
from rpsym.tex.tokens import Token
from rpsym.tex.vocabulary import CLAIMS, DEFINING, RELATIONS

_KEYWORDS = "dims, index, let, define, assume, given, skip or `from line N` (in a context file)"


def read_paper(path: Path, context: Path | None = None) -> Document:
    """The steps of a paper. A link that cannot be read is a step without a relation, which says why."""
    paper = scan(path, context)
    reader = Reader()
    for event in paper.events:
        reader.take(event)
    return Document(paper.title, str(path), tuple(reader.steps))


@dataclass
class _Link:
    sign: Piece
    relation: n.Relation | None = None
    unread: str = ""
    caveat: str = ""
    hypotheses: tuple[n.Relation, ...] = ()
    equation: bool = False


@dataclass
class _Display:
    """What is known while one display is read."""

    formula: Formula
    given: bool
    introduced: bool
    links: dict[Chain, list[_Link]] = field(default_factory=dict)
    solving: bool = False


class Reader:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.declarations = Declarations()
        self._next_display = ""
        self._names: dict[str, int] = {}
        self._last_side: Row = ()
        # A hypothesis that could not be read, and the lines that give declared symbols a value which is not assumed.
        self._lost = ""
        self._assigned: dict[n.Symbol, int] = {}

    def take(self, event: Directive | Formula | Token) -> None:
        if isinstance(event, Token):
            self._unread(event, event.fault)
        elif isinstance(event, Directive):
            self._directive(event)
        elif event.displayed:
            self._display(event)
        elif any(t.text in (":", r"\overset", r"\stackrel", "≔", "≜") or t.text in DEFINING for t in event.tokens):
            self._inline(event)

    def _directive(self, directive: Directive) -> None:
        keyword, tokens, declarations = directive.keyword, directive.tokens, self.declarations
        try:
            if keyword in ("given", "skip"):
                self._next_display = keyword
            elif keyword in ("dims", "index", "let"):
                getattr(declarations, keyword)(tokens)
            elif keyword == "define":
                self._define(pieces_of(tokens), directive.place)
            elif keyword == "assume":
                self._assume(pieces_of(tokens), directive.place)
            else:
                raise InputError(f"`% rpsym {keyword}` is not a declaration. Use {_KEYWORDS}.")
        except InputError as error:
            raise directive.place.error(error.message) from None

    def _define(self, row: Row, place: Token) -> None:
        at = next((k for k, piece in enumerate(row) if piece.kind == "relation"), 0)
        head = self.declarations.head(row[:at], plain_words=True) if at and row[at].text in ("=", ":=") else None
        if head is None:
            raise InputError("`define` takes a name and a formula. Write `% rpsym define S = X^\\top X`.")
        try:
            self.declarations.define(*head, _unpunctuated(row[at + 1 :]))
        except InputError as error:
            self.declarations.break_name(head[0], place)
            self._unread(place, error.message)

    def _assume(self, row: Row, place: Token) -> None:
        try:
            relations = conditions.read_all(_unpunctuated(row), self.declarations.scope)
        except InputError as error:
            return self._lose(place, error.message)
        self.declarations.assume(relations)

    def _lose(self, place: Token, cause: str) -> None:
        self._unread(place, cause)
        self._lost = self._lost or f"the hypothesis at line {place.line} could not be read, and this may need it."

    def _inline(self, formula: Formula) -> None:
        """In running text only a definition counts, and only that of a name which has no declaration."""
        try:
            chains = chains_of(pieces_of(formula.tokens), self.declarations.scope)
        except InputError:
            return
        for chain in chains:
            if chain.signs and chain.signs[0].text in DEFINING:
                self._definition(chain, 0, displayed=False)

    def _definition(self, chain: Chain, at: int, displayed: bool = True, unless_declared: bool = False) -> bool:
        """Let a link define the name on one of its sides. Returns whether there is such a name."""
        declarations, sign = self.declarations, chain.signs[at]
        pair = [tuple(side) for side in chain.sides[at : at + 2]]
        orders = [pair[::-1]] if sign.text == "=:" else [pair, pair[::-1]] if sign.text == ":=" else [pair]
        for turn, (left, body) in enumerate(orders):
            head = declarations.head(left)
            if head is None:
                continue
            name, key = head[0], spell(head[:1])
            meaning = declarations.meaning(name)
            if meaning is not None and (turn or unless_declared):
                continue
            if any(piece.kind == "name" and spell((replace(piece, sup=()),)) == key for piece in inside(body)):
                return True
            whole = (
                key in declarations.scope.names
                or spell(declarations.scope.template(name)[:1]) in declarations.scope.names
            )
            if isinstance(meaning, n.Symbol) and (
                meaning.law or not displayed or not whole or shapes.is_dimension(meaning)
            ):
                self._assigned[meaning] = sign.token.line
            elif meaning is None or (whole and (displayed or isinstance(meaning, n.Defined | Function | Broken))):
                try:
                    declarations.define(*head, body)
                except InputError:
                    if isinstance(meaning, n.Symbol):
                        self._assigned[meaning] = sign.token.line
                    elif meaning is None:
                        declarations.break_name(name, sign.token)
                if chain.conditions or chain.caveat:
                    if meaning is None and not chain.explains and any(map(conditions.restricts, chain.conditions)):
                        declarations.break_name(name, sign.token)
            return True
        return False

    def _display(self, formula: Formula) -> None:
        signs = (t.line for t in formula.tokens if t.text in RELATIONS)
        self._catch_up(formula, next(signs, formula.opening.line))
        mode, self._next_display = self._next_display, ""
        last, self._last_side = self._last_side, ()
        if mode != "skip":
            try:
                row = pieces_of(formula.tokens, formula.opening.text)
                chains = chains_of(row, self.declarations.scope, "multline" in formula.opening.text)
            except InputError as error:
                (self._lose if mode else self._unread)(formula.opening, error.message)
            else:
                if chains and not chains[0].sides[0] and not any(map(str.isalnum, formula.before)):
                    chains[0].sides[0] = list(last)
                self._chains(chains, _Display(formula, bool(mode), caveats.introduces_equation(formula.before)))
        self._catch_up(formula, 10**9)

    def _catch_up(self, formula: Formula, line: int) -> None:
        while formula.directives and formula.directives[0].line <= line:
            self._directive(formula.directives.pop(0))

    def _chains(self, chains: list[Chain], display: _Display) -> None:
        explained = [
            chain for chain in chains if chain.explains and not self._definition(chain, 0, unless_declared=True)
        ]
        for chain in chains:
            if chain.explains and chain not in explained:
                chain.signs[0] = replace(chain.signs[0], text=":=", note="done")
            elif chain.explains:
                self._read(replace(chain), display)
        for chain in chains:
            if not chain.signs:
                for piece in inside(chain.sides[0]):
                    if piece.kind == "fault" and (piece.note == "relation" or "recursive" in piece.text):
                        self._unread(piece.token, piece.text)
                        break
                continue
            links = display.links[chain] = self._read(chain, display)
            self._last_side = tuple(chain.sides[-1])
            if display.given:
                self._give(links)
            else:
                self._record([link for link in links if not self._is_premise(link, chain, links)])
                self._record(self._converse(chain, display))

    @staticmethod
    def _is_premise(link: _Link, chain: Chain, links: list[_Link]) -> bool:
        """Of a chain before an arrow, these links are assumed. The others only work out what is being assumed."""
        if not chain.is_premise or link.relation is None:
            return False
        return chain.arrow is None and (len(links) == 1 or link.equation or link.sign.text != "=")

    def _give(self, links: list[_Link]) -> None:
        for link in links:
            try:
                if (
                    link.relation is None
                    or link.caveat.startswith("a condition")
                    or link.hypotheses != self.declarations.hypotheses[: len(link.hypotheses)]
                ):
                    raise InputError(link.unread or "a hypothesis under a condition is outside rpsym's vocabulary.")
                self.declarations.assume([link.relation])
            except InputError as error:
                self._lose(link.sign.token, error.message)

    def _premises(self, chain: Chain, display: _Display) -> tuple[list[n.Relation], str]:
        if chain.arrow is None:
            return [], ""
        doubt = "this follows from a formula that cannot be assumed. State it with `% rpsym assume`."
        assumed, sure = [], bool(chain.premises) and chain.arrow.text in (r"\implies", r"\iff")
        for premise in chain.premises if chain.arrow.text != r"\impliedby" else ():
            links = display.links.get(premise, [])
            for link in links:
                if link.relation is None or link.relation.randoms or link.caveat.startswith("a condition"):
                    sure = False
                elif len(links) == 1 or link.equation or link.sign.text != "=" or premise.arrow:
                    assumed.append(link.relation)
            more, caveat = conditions.read(premise.conditions, self.declarations.scope)
            assumed += more
            sure &= not caveat
        return assumed, "" if sure else doubt

    def _converse(self, chain: Chain, display: _Display) -> list[_Link]:
        """An equivalence claims its left side from its right side too. That step stands at the arrow."""
        if chain.arrow is None or chain.arrow.text != r"\iff":
            return []
        found = [link for each in chain.premises for link in display.links.get(each, [])]
        links, own = display.links[chain], conditions.read(chain.conditions, self.declarations.scope)
        known = [link.relation for link in links if link.relation is not None and not link.relation.randoms]
        if len(found) != 1 or found[0].relation is None or len(known) != len(links):
            return [_Link(chain.arrow, unread="the converse of this equivalence is not read. Write it with \\implies.")]
        hypotheses = (*self.declarations.hypotheses, *own[0], *known)
        return [_Link(chain.arrow, found[0].relation, caveat=own[1] or chain.caveat, hypotheses=hypotheses)]

    def _read(self, chain: Chain, display: _Display) -> list[_Link]:
        links: list[_Link] = []
        left: n.Term | str | None = None
        for at, sign in enumerate(chain.signs):
            self._catch_up(display.formula, sign.token.line)
            if sign.text in DEFINING:
                if sign.note != "done" and not self._definition(chain, at) and display.given:
                    chain.signs[at] = sign = replace(sign, text="=")
                else:
                    left = None
                    continue
            elif at == 0 and (sign.text == r"\equiv" or (display.given and sign.text == "=")):
                if self._definition(chain, at, unless_declared=True):
                    continue
            left = self._side(chain.sides[at]) if left is None else left
            right = self._side(chain.sides[at + 1])
            link = self._link(sign, left, right)
            if (
                isinstance(link.relation, n.Compare)
                and link.relation.rhs.shape == getattr(right, "shape", None)
                or (isinstance(link.relation, n.Compare) and sign.text == "=")
            ):
                right = link.relation.lhs if sign.text == r"\succeq" else link.relation.rhs
            links.append(link)
            left = right
        self._qualify(chain, links, display)
        return links

    def _side(self, side: Sequence[Piece]) -> n.Term | str:
        """The term, or why there is none."""
        if not side:
            return "a relation sign has nothing on one side. Keep each chain within one display."
        try:
            return read_term(side, self.declarations.scope)
        except InputError as error:
            return error.message

    def _link(self, sign: Piece, left: n.Term | str, right: n.Term | str) -> _Link:
        if sign.text not in CLAIMS or sign.scripted:
            return _Link(sign, unread=outside(f"the relation {brief((sign,))}"))
        if caveats.is_other_equality(sign):
            return _Link(sign, unread=outside("equality in distribution or in probability"))
        if isinstance(left, str) or isinstance(right, str):
            return _Link(sign, unread=left if isinstance(left, str) else str(right))
        try:
            relation = shapes.relate(sign.text, left, right)
        except InputError as error:
            return _Link(sign, unread=error.message)
        named: dict[str, n.Node] = {}
        for part in relation.free:
            if isinstance(part, n.Symbol):
                current = self.declarations.scope.names.get(part.name)
                if named.setdefault(part.name, part) != part or (
                    isinstance(current, n.Defined) and _has(relation, current)
                ):
                    cause = f"this uses {part.name} as declared now, and a name defined from the {part.name} before it."
                    return _Link(sign, unread=f"{cause} Repeat that definition after the new declaration.")
        return _Link(sign, relation, hypotheses=self.declarations.hypotheses)

    def _qualify(self, chain: Chain, links: list[_Link], display: _Display) -> None:
        """Give each link the conditions written beside it, and a caveat if it may not be meant for all values."""
        premises, doubt = self._premises(chain, display)
        stated, unsure = conditions.read(chain.conditions, self.declarations.scope)
        for link in links:
            relation = link.relation
            if relation is None:
                continue
            if premises or stated:
                link.hypotheses = tuple(dict.fromkeys((*link.hypotheses, *premises, *stated)))
            first = link.sign is chain.signs[0]
            name = caveats.assigned(relation) if first and not premises else None
            if name is not None and any(
                name in each.free for each in link.hypotheses if getattr(each, "op", "") == "="
            ):
                name = None
            introduced = display.introduced or (chain.is_premise and len(links) > 1) or (display.solving and first)
            if first is False and any(isinstance(getattr(each.relation, "lhs", None), n.Grad) for each in links[:1]):
                introduced = True
            link.equation = name is not None or (
                not premises and caveats.is_equation(relation, link.hypotheses, len(chain.signs) == 1, introduced)
            )
            link.caveat = (
                unsure
                or chain.caveat
                or doubt
                or caveats.of_sign(link.sign, relation)
                or (caveats.EQUATION if link.equation else "")
                or self._earlier(relation)
                or caveats.of_terms(relation)
            )
            display.solving |= link.equation and name is None
            if name is not None and link.sign.text == "=" and not display.given and not chain.is_premise:
                self._assigned[name] = link.sign.token.line

    def _earlier(self, relation: n.Relation) -> str:
        """What the paper has said before, and rpsym could not take as a hypothesis."""
        for symbol in sorted(caveats.one_sided(relation) & self._assigned.keys(), key=lambda each: each.name):
            return (
                f"line {self._assigned[symbol]} gives {symbol} a value, which is not assumed. "
                f"State it with `% rpsym define {symbol} = ...`."
            )
        for symbol in (x for x in relation.free if x in self.declarations.retired):
            return f"this rests on an earlier declaration of {symbol}. Repeat the definitions that use it."
        return self._lost

    def _record(self, links: list[_Link]) -> None:
        """Add the steps. Links share a chain while each starts where the last ended, and they run one way."""
        runs: list[list[_Link]] = []
        ways: set[str] = set()
        for link in links:
            before, relation = runs[-1][-1].relation if runs else None, link.relation
            way = {relation.op[0]} - {"="} if isinstance(relation, n.Compare) else {"", "!"}
            linked = isinstance(before, n.Compare) and isinstance(relation, n.Compare) and before.rhs == relation.lhs
            if not linked or len(ways | way) > 1 or "!" in ways | way:
                runs.append([])
                ways = set()
            runs[-1].append(link)
            ways |= way
        for run in runs:
            chain = self._name("chain", run[0].sign.token) if len(run) > 1 else None
            for link in run:
                self._step(link, link.sign.token, chain)

    def _name(self, kind: str, place: Token) -> str:
        name = f"{kind}-{place.line}"
        self._names[name] = count = self._names.get(name, 0) + 1
        return name if count == 1 else f"{name}.{count}"

    def _unread(self, place: Token, cause: str) -> None:
        self._step(_Link(Piece("fault", cause, place), unread=cause), place, None)

    def _step(self, link: _Link, place: Token, chain: str | None) -> None:
        step = Step(
            self._name("line", place),
            link.relation,
            link.hypotheses,
            file=place.file,
            line=place.line,
            column=max(place.column, 1),
            chain=chain,
            unread=link.unread,
            caveat=link.caveat,
            declared=self.declarations.restricting,
            siblings=self.steps,
            position=len(self.steps),
        )
        self.steps.append(step)


def _has(relation: n.Relation, part: n.Node) -> bool:
    from rpsym.terms.traversal import walk

    return part in walk(relation)


def _unpunctuated(row: Row) -> Row:
    return row[:-1] if row and row[-1].is_sign(".", ",", ";") else row
