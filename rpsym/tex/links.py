"""Read the links of one display, each with the hypotheses that the display itself puts on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.traversal import walk
from rpsym.tex import caveats, conditions, definitions, shapes
from rpsym.tex.clauses import Chain
from rpsym.tex.declarations import Declarations
from rpsym.tex.parser import read_term
from rpsym.tex.pieces import Piece, Row, brief, inside, listed, outside
from rpsym.tex.prose import Cues
from rpsym.tex.tokens import Token
from rpsym.tex.vocabulary import CLAIMS, DEFINING

_CONSTRAINT = "the condition beside this formula may be a constraint of its minimum. Put it under the \\min."
_INDICES = "the text restricts the indices of this formula, which no hypothesis can. Skip the display."
_IN_WORDS = "the sentence puts a condition on this in words. State it with `% rpsym assume`, or skip the display."
_FOR_SOME = "the text claims this for some value only, which is outside rpsym's vocabulary. Define that value."
_NOT_ALWAYS = "the text may mean only that the sides are not always equal. To check that, write = and see it refuted."
_FOLLOWS = "this follows from a formula that could not be assumed. State that with `% rpsym assume`."


@dataclass(eq=False)
class Link:
    place: Token
    relation: n.Relation | None = None
    unread: str = ""
    hypotheses: tuple[n.Relation, ...] = ()
    caveat: str = ""
    unassumed: tuple[n.Relation, ...] = ()
    # It holds only under something written beside it, or it restricts its symbols as an equation does.
    conditional: bool = False
    equation: bool = False


@dataclass(frozen=True)
class Surroundings:
    """The words around a display, the inline formulas that they call on, and the equations solved just before."""

    cues: Cues
    invoked: Sequence[Row]
    equations: Sequence[n.Relation]


class DisplayReader:
    """`reach` is told each line before a link on it is read, since a declaration may stand between two rows."""

    def __init__(
        self, declarations: Declarations, reach: Callable[[int], None], given: bool, around: Surroundings
    ) -> None:
        self._declarations = declarations
        self._reach = reach
        self._given = given
        self._around = around
        self._solving = False
        self._links: dict[Chain, list[Link]] = {}
        self._introducing: set[Chain] = set()

    def read(self, chains: Sequence[Chain]) -> list[list[Link]]:
        """The links of each chain, without the definitions and the premises."""
        self._introducing = {c for c in chains if c.explains and definitions.introduce(self._declarations, c)}
        for chain in sorted(chains, key=lambda chain: not chain.explains):
            self._links[chain] = self._chain(chain)
        claimed = []
        for chain in chains:
            assumed = self._assumed(chain) if chain.is_premise and not (chain.arrow or self._given) else []
            claimed += [self._converse(chain), [link for link in self._links[chain] if link not in assumed]]
        return claimed

    def _chain(self, chain: Chain) -> list[Link]:
        if not chain.signs:
            hiding = (p for p in inside(chain.sides[0]) if p.kind == "fault" and p.note == "relation")
            return [Link(fault.token, unread=fault.text) for fault in hiding][:1]
        _open_interval(chain)
        links = []
        left: n.Term | str | None = None
        for at, sign in enumerate(chain.signs):
            self._reach(sign.token.line)
            if self._defines(chain, at):
                left = None
                continue
            link, left = self._link(sign, self._side(chain.sides[at]) if left is None else left, chain.sides[at + 1])
            links.append((link, at))
        self._qualify(chain, links)
        return [link for link, _ in links]

    def _defines(self, chain: Chain, at: int) -> bool:
        sign = chain.signs[at].text
        if at == 0 and chain in self._introducing:
            return True
        if sign in DEFINING:
            return definitions.define(self._declarations, chain, at, displayed=True) or not self._given
        plain = sign == r"\equiv" or (sign == "=" and self._given)
        return at == 0 and plain and definitions.introduce(self._declarations, chain)

    def _side(self, side: Sequence[Piece]) -> n.Term | str:
        """The term, or why there is none."""
        if not side:
            return "a relation sign has nothing on one side. Keep each chain within one display."
        try:
            return read_term(side, self._declarations.scope)
        except InputError as error:
            return error.message

    def _link(self, sign: Piece, left: n.Term | str, side: Sequence[Piece]) -> tuple[Link, n.Term | str]:
        """The link, and its right side with any size that the link has settled."""
        right = self._side(side)
        try:
            if sign.text not in (*CLAIMS, *DEFINING) or sign.scripted:
                raise InputError(outside(f"the relation {brief((sign,))}"))
            if caveats.is_other_equality(sign):
                raise InputError(outside("equality in distribution or in probability"))
            if isinstance(left, str) or isinstance(right, str):
                # A declaration would not help a link whose other side cannot be read anyway.
                causes = (cause for cause in (left, right) if isinstance(cause, str))
                raise InputError(min(causes, key=lambda cause: "is not declared" in cause))
            relation = shapes.relate(sign.text, left, right)
            self._refuse_namesakes(relation)
            if not self._given and (cause := caveats.vacuous_mean(relation, self._declarations)):
                raise InputError(cause)
        except InputError as error:
            return Link(sign.token, unread=error.message), right
        if isinstance(relation, n.Compare) and relation.op == "=":
            right = relation.rhs
        return Link(sign.token, relation, hypotheses=self._declarations.hypotheses), right

    def _refuse_namesakes(self, relation: n.Relation) -> None:
        """A name defined before a symbol was declared again still holds the old symbol, which prints as the new."""
        symbols = [x for x in relation.free if isinstance(x, n.Symbol)]
        named: dict[str, n.Node] = {part.name: part for part in walk(relation) if isinstance(part, n.Defined)}
        for symbol in symbols:
            if named.setdefault(symbol.name, symbol) != symbol:
                raise InputError(
                    f"this uses {symbol.name} as it is declared now, and a name defined from the {symbol.name} "
                    "before it. Repeat that definition after the new declaration."
                )

    def _assumed(self, premise: Chain) -> list[Link]:
        """The links before an arrow that are assumed. In a longer chain, the others only work out what is assumed."""
        links = self._links.get(premise, [])
        return [
            link
            for link in links
            if link.relation is not None
            and (len(links) == 1 or link.equation or premise.arrow or getattr(link.relation, "op", "") != "=")
        ]

    def _premises(self, chain: Chain) -> tuple[list[n.Relation], bool]:
        """What the arrow before a chain lets it assume, and whether that is all that it rests on."""
        if chain.arrow is None or chain.arrow.text == r"\impliedby":
            return [], chain.arrow is None
        relations, whole = [], bool(chain.premises) and chain.arrow.text in (r"\implies", r"\iff")
        for premise in chain.premises:
            # Beside words such as "or" and "unless", a formula need not hold.
            if premise.caveat:
                whole = False
                continue
            stated, unsure = conditions.read(premise.conditions, self._declarations.scope)
            found = [link.relation for link in self._assumed(premise) if link.relation is not None]
            relations += [*stated, *(relation for relation in found if not relation.randoms)]
            unread = any(link.relation is None for link in self._links.get(premise, []))
            whole &= not (unsure or unread or any(relation.randoms for relation in found))
        return relations, whole

    def _converse(self, chain: Chain) -> list[Link]:
        """An equivalence also claims its left side from its right side. That step stands at the arrow."""
        if chain.arrow is None or chain.arrow.text != r"\iff" or self._given:
            return []
        first, *others = (other for other in self._links if other.arrow is chain.arrow)
        if chain is not first:
            return []
        before = [link for premise in chain.premises for link in self._links[premise]]
        stated, unsure = conditions.read(chain.conditions, self._declarations.scope)
        after = [link.relation for link in self._links[chain] if link.relation is not None]
        place = chain.arrow.token
        if others or len(before) != 1 or len(after) != len(chain.signs) or any(relation.randoms for relation in after):
            return [Link(place, unread="only one direction of this equivalence is read. Write the other out.")]
        hypotheses = (*self._declarations.hypotheses, *stated, *after)
        return [Link(place, before[0].relation, before[0].unread, hypotheses, unsure or chain.caveat)]

    def _qualify(self, chain: Chain, links: list[tuple[Link, int]]) -> None:
        """Give each link the conditions written beside it, and a caveat if it may not be meant for all values."""
        declarations = self._declarations
        premises, whole = self._premises(chain)
        stated, unsure = conditions.read(chain.conditions, declarations.scope)
        cues, scope = self._around.cues, declarations.scope
        remarks = [*self._around.invoked, *chain.reasons]
        explained = [link for other, read in self._links.items() if other.explains for link in read]
        explained = [] if chain.explains else explained
        said = [
            *conditions.stated(self._around.invoked, scope),
            *(reason for reason in conditions.stated(chain.reasons, scope) if not caveats.is_rule(reason)),
            *(link.relation for link in explained if link.relation is not None),
        ]
        values = [value for _, value in declarations.assigned.values() if value is not None]
        some_indices = any(conditions.compares_indices(row, scope) for row in remarks)
        existential = (row for row in remarks if row and row[0].is_sign(r"\exists"))
        chosen = [x for row in existential for x in declarations.symbols_in(row)]
        opening = links[0][0].relation if links else None
        derivative = isinstance(opening, n.Compare) and any(isinstance(part, n.Grad) for part in walk(opening.lhs))
        for link, at in links:
            relation, sign, first = link.relation, chain.signs[at], at == 0
            if relation is None:
                continue
            if stated and _constrains(stated, relation):
                link.relation, link.unread = None, _CONSTRAINT
                continue
            if premises or stated:
                link.hypotheses = tuple(dict.fromkeys((*link.hypotheses, *premises, *stated)))
            link.conditional = bool(stated or unsure or chain.caveat or chain.arrow)
            name = caveats.assigned(relation, link.hypotheses) if first and not premises else None
            introduced = cues.introduces or (self._solving if first else derivative or chain.is_premise)
            link.equation = name is not None or (
                not premises
                and (
                    (first and _is_stipulated(relation, cues))
                    or caveats.is_equation(relation, link.hypotheses, len(chain.signs) == 1, introduced)
                )
            )
            link.caveat = (
                unsure
                or chain.caveat
                or ("" if whole else _FOLLOWS)
                or (caveats.EQUATION if link.equation else "")
                or (caveats.NEGLECTED if cues.neglects else "")
                or (_INDICES if some_indices and relation.indices[1:] else "")
                or caveats.of_sign(sign, relation)
                or caveats.of_history(relation, declarations)
                or caveats.of_terms(relation)
                or caveats.of_scripts([*chain.sides[at], *chain.sides[at + 1]], scope)
                or caveats.of_variables(relation, [*link.hypotheses, *said, *values])
                or (conditions.UNREAD if any(_is_no_hypothesis(each) for each in explained) else "")
                or (_FOR_SOME if any(x in relation.free for x in chosen) else "")
                or (_NOT_ALWAYS if cues.denies and sign.text == r"\ne" else "")
                or (_IN_WORDS if cues.restricts else "")
            )
            link.unassumed = self._unassumed(relation, link.hypotheses, said)
            self._solving |= link.equation and name is None
            if name is not None and sign.text == "=" and not (self._given or chain.is_premise):
                declarations.assigned[name] = link.place.line, relation

    def _unassumed(
        self, relation: n.Relation, hypotheses: Sequence[n.Relation], said: Sequence[n.Relation]
    ) -> tuple[n.Relation, ...]:
        found = [
            *(each for each in said if caveats.bears_on(each, relation)),
            *caveats.values_put_in(relation, self._declarations),
            *caveats.equations_used(relation, self._around.equations),
        ]
        return tuple(each for each in dict.fromkeys(found) if each not in hypotheses)


def _is_no_hypothesis(link: Link) -> bool:
    return link.relation is None or bool(link.relation.randoms)


def _is_stipulated(relation: n.Relation, cues: Cues) -> bool:
    """Whether the words before a chain make its first link a condition, whatever its form."""
    bound = getattr(relation, "op", "") != "="
    return cues.stipulates or (cues.assumes and bound) or (cues.solves and caveats.rearranges(relation))


def _constrains(stated: list[n.Relation], relation: n.Relation) -> bool:
    variables = {part.variable for part in walk(relation) if isinstance(part, n.Minimum)}
    return any(variable in condition.free for condition in stated for variable in variables)


def _open_interval(chain: Chain) -> None:
    """Write x \\in [a, b) as the two links that it claims."""
    sign, ends = chain.signs[0], chain.sides[1]
    if sign.text != r"\in" or chain.signs[1:] or not ends or ends[-1].scripted:
        return
    pair = listed(ends[1:-1])
    if ends[0].is_sign("[", "(") and ends[-1].is_sign("]", ")") and len(pair) == 2:
        chain.signs = [replace(sign, text=r"\le" if end.is_sign("[", "]") else "<") for end in (ends[0], ends[-1])]
        chain.sides = [list(pair[0]), chain.sides[0], list(pair[1])]
