"""Whether a counterexample refutes a link.

It has to meet all that the paper states about the link's symbols. Whatever was not understood about them leaves the
link unknown, and so does a link that has the form of a constraint.
"""

from collections.abc import Callable, Container
from itertools import pairwise
from typing import NamedTuple

from rpsym.links.hearing import unheard
from rpsym.links.means import written
from rpsym.paper.claims.reader import Read
from rpsym.paper.claims.regularity import qualities_of
from rpsym.paper.facts import bearing
from rpsym.paper.facts.regularity import QUALITIES
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.paper.facts.words import HEDGES, NOUNS, SEQUELS
from rpsym.paper.infer.spaces import said_by
from rpsym.paper.syntax.derivatives import is_derivative
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import OUTCOME
from rpsym.terms.traversal import walk
from rpsym.terms.vocabulary import has_unknowns

_MOST_CLAIMS = 6
_DENYING = ("contrary", "impossible", "absurd", "contradiction")
_CONSTRAINT = (
    "it looks like a constraint or an equation to solve. If it is a hypothesis, put `% rpsym given` before it."
)
_HEDGED = 'the word "{}" may restrict it. If it is a hypothesis, put `% rpsym given` before it.'


class Unclear(Exception):
    """Something that bears on the link was not understood. The message says what."""


class Stated(NamedTuple):
    """All that a counterexample has to meet, and some words that were not understood and may say more."""

    relations: tuple[n.Relation, ...]
    unheard: str


def hedge(scope: Scope, understood: Container[str] = ()) -> str:
    """Why the words around a link may mean it for some values only."""
    link = scope.link
    own, others = link.setting.sentence, scope.sentences[1:]
    words = own.words if own else []
    if own and not link.before and SEQUELS.intersection(words[:2]):
        words = [*words, *(word for each in others if each.precedes(own) for word in each.words)]
    words = [*words, *(word for each in others for word in each.words if word in _DENYING)]
    found = next((word for word in words if word in (*HEDGES, *_DENYING) and word not in understood), "")
    return link.caveat or link.doubt or (_HEDGED.format(found) if found else "")


def is_constraint(relation: n.Relation, link: Statement) -> bool:
    """Whether it is a lone relation between different things, as y = Xw and |w| <= 1 are."""
    if not isinstance(relation, n.Compare):
        return False
    left, right = (
        {x for x in side.free if "dimension" not in getattr(x, "flags", ())} for side in (relation.lhs, relation.rhs)
    )
    sides = [(relation.lhs, left, right), (relation.rhs, right, left)]
    if isinstance(relation.lhs, n.Symbol) and not relation.lhs.law and not link.before:
        return True
    if relation.op == "=" and any(
        not other and any(isinstance(p, n.Grad) for p in walk(side)) for side, _, other in sides
    ):
        return True
    if any(isinstance(part, n.Minimum) and part.variable in relation.free for part in walk(relation)):
        return True
    zero = any(isinstance(side, n.Zeros) or side == n.as_term(0) for side, _, _ in sides)
    if link.before or not link.last:
        pieces = (piece for each in link.before for piece in (*each.left, *each.right))
        return zero and any(p.is_sign(r"\nabla") or (p.kind == "fraction" and is_derivative(p)) for p in pieces)
    averaged = any(isinstance(part, n.Expect | n.Variance) for part in walk(relation))
    # What occurs once cannot cancel.
    once = any(_count(relation, x) == 1 for x in left | right if isinstance(x, n.Symbol))
    return not averaged and bool((left - right and right - left) or (bool(left) != bool(right) and (once or not zero)))


def _count(node: n.Node, symbol: n.Symbol) -> int:
    if symbol.flags & {"orthonormal", "projector"} or symbol not in node.free:
        return 0
    if isinstance(node, n.Apply) and node.function in ("inv", "pinv"):
        return 0
    return 1 if node == symbol else sum(_count(child, symbol) for child in written(node))


def stated(read: Read, stands: Callable[[Statement], bool], is_proved: Callable[[Statement], bool]) -> Stated:
    """`stands` says whether a claim is neither refuted nor suspect."""
    reading, scope, link = read.reading, read.reading.scope, read.reading.scope.link
    if doubt := hedge(scope, reading.understood) or next(iter(reading.doubts), ""):
        raise Unclear(doubt)
    if is_constraint(read.relation, link):
        raise Unclear(_CONSTRAINT)
    if sum(any(x.name == r"\pi" for x in side.free) for side in read.relation.children) == 1:
        raise Unclear("\\pi is read as a symbol here, but may be the number.")
    if OUTCOME in walk(read.relation) and bearing.conditions_all_means(scope):
        raise Unclear("the paper's means may be conditional without saying so. Write what each is given.")
    if link.sign.text == r"\ne" and not link.before:
        raise Unclear("it may say only that the sides are not always equal.")
    letters = {letter for x in read.relation.free for letter in reading.symbols.letters.get(x.name, ())} | link.letters
    letters |= {x.name for x in read.relation.indices}
    moving = {part.variable.name for part in walk(read.relation) if isinstance(part, n.Minimum)}
    unfolded, found, claims = set(reading.unfolded), list[n.Relation](), 0
    undeclared = {
        letter
        for x in read.relation.free
        if reading.symbols.how.get(x.name, "declared") != "declared"
        for letter in reading.symbols.letters.get(x.name, ())
    }
    if guessed := [
        x.name for x in read.relation.free if reading.symbols.how.get(x.name) == "inferred" and not _is_size(x, read)
    ]:
        raise Unclear(f"the paper does not state what {guessed[0]} may be.")
    restrictions = list(bearing.restrictions(scope, letters))
    for statement in restrictions:
        if statement in unfolded or _is_declared_too(read, statement):
            continue
        if statement.role in CHECKED:
            claims += 1
            if (
                (claims > _MOST_CLAIMS and not undeclared)
                or statement in link.before
                or is_proved(statement)
                or not stands(statement)
            ):
                continue
        if statement.role == "condition" and statement.letters & moving:
            raise Unclear(f"`{statement.typed[:80]}` may constrain the minimum. Put it under the min.")
        strict = bool(statement.letters & undeclared)
        if statement.role == "mention" or statement.quality in (*NOUNS.values(), "size"):
            continue
        said = f"the paper also states `{statement.typed[:80]}` at line {statement.place.line}"
        try:
            own = _relations(read, statement)
        except InputError:
            if strict or statement.role not in ("claim", "aim") or statement.head or has_unknowns(read.relation):
                raise Unclear(f"{said}, which is not understood.") from None
            continue
        if any(map(has_unknowns, own)):
            raise Unclear(f"{said}, which may hold at every point or step. If so, add it with `% rpsym assume`.")
        found += own
    relations = tuple(dict.fromkeys(map(reading.shapes.settled, found)))
    return Stated(relations, unheard(read, restrictions, bool(undeclared)))


def _is_declared_too(read: Read, statement: Statement) -> bool:
    """Whether a comment says this of a function or a sequence, so that the link has it as a hypothesis already."""
    scope = read.reading.scope
    if not has_unknowns(read.relation):
        return False
    if statement.quality in QUALITIES:
        subject = read.reading.evidence.tree(statement, statement.left)
        f = scope.link.setting.declared.functions.get(getattr(subject, "template", ""))
        constants = qualities_of(f) if f else {}
        return statement.quality in constants and spell(statement.right) in ("", str(constants[statement.quality]))
    assumed = (each for each in scope.facts.assumed if each.setting.sentence is None and each.role == "hypothesis")
    return any(each.typed == statement.typed and scope.holds(each) for each in assumed) and _is_read(read, statement)


def _is_read(read: Read, statement: Statement) -> bool:
    try:
        return has_unknowns(read.reading.relation(statement))
    except InputError:
        return False


def _is_size(x: n.Node, read: Read) -> bool:
    return x in read.sizes


def _relations(read: Read, statement: Statement) -> list[n.Relation]:
    reading, comments = read.reading, read.reading.scope.link.setting.declared
    declared = comments.names.get(spell(statement.left))
    defined = declared is None and spell(statement.left) in comments.spelled and statement.sign.text == "="
    if (
        defined
        or (statement.role == "definition" and statement.setting.commented)
        or statement.quality in getattr(declared, "flags", ())
    ):
        return []
    if statement.role == "declaration":
        said = said_by(statement)
        if isinstance(declared, n.Index) or (statement.sign.text == r"\sim" and getattr(declared, "law", None)):
            return []
        if said is None or (isinstance(declared, n.Symbol) and not declared.flags >= set(said.flags)):
            raise InputError("not a set that is known")
        return []
    if statement.role == "aside" and not statement.right:
        naming = statement.cue in ("denote", "write") or (statement.cue == "for" and "write" in statement.setting.prose)
        if any(piece.is_sign(r"\perp") for piece in statement.left) or statement.unread or naming:
            raise InputError("not understood")
        return []
    names = (piece for piece in inside((*statement.left, *statement.right)) if piece.kind == "name")
    if any(
        a.kind == "name" and b.is_sign("+", "-")
        for piece in names
        for script in (piece.sub, piece.sup)
        for a, b in pairwise(script)
    ):
        raise InputError("a recurrence says more than one relation does")
    relation = reading.relation(statement)
    flagged = statement.quality and all(
        reading.symbols.how.get(x.name) == "stated"
        for x in relation.free
        if x in read.relation.free and not _is_size(x, read)
    )
    if relation.randoms or (relation.indices and statement.role == "condition" and not statement.quality):
        raise InputError("not a hypothesis")
    return [] if flagged and statement.quality not in ("unit", "idempotent") else [relation]
