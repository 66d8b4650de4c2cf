"""The divergence and the entropy of laws that are not normal.

Each is a mean under its first law. It is noted as such in the forms that the formulas nearby use: E_q, an integral or
a sum over all values.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms, naming
from rpsym.paper.facts.laws import may_be_law
from rpsym.paper.syntax import standard
from rpsym.paper.syntax.tree import Name, Tree, inside
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT

_NEAR = 8  # statements
_OTHER_KINDS = {"renyi", "tsallis", "generalised", "generalized", "unnormalised", "unnormalized", "quantum", "neumann"}


def note(reading: State, tree: Tree, value: Term, context: Context) -> None:
    words = {word for sentence in reading.scope.sentences for word in sentence.words}
    if not (standard.is_divergence(tree) or (standard.is_entropy(tree) and "entropy" in words)):
        return
    laws = tree.parts[1:]
    heads = [_head(law) for law in laws]
    if not all(heads) or not value.is_scalar or forms.LOGARITHM in reading.scope.facts.forms or words & _OTHER_KINDS:
        return
    parts = list(_nearby(reading, laws[0], context))
    # A joint density in the second place does not add up to 1, and one with a tilde need not.
    normalised = not any(head.text.startswith(r"\tilde") for head in heads if head)
    normalised &= all(may_be_law(head.text, reading.scope.about([head.text])) for head in heads if head)
    if laws[1:] and normalised and _variables(laws[0]) == _variables(laws[1]):
        reading.note(n.Compare(">=", value, n.as_term(0)))
    operators = {each.parts[0]: each for each in parts if each.kind in ("mean", "big")}
    sums = {each.text for each in operators.values() if each.kind == "big"}
    for operator in operators.values():
        # A law has a density or masses, and not both.
        usable = operator.kind == "mean" or not {"sum", "integral"} <= sums
        usable &= not naming.may_be_part(reading.scope, standard.named_space(operator.parts[0].text))
        if usable and (written := _written(operator, laws, parts)) is not None:
            with suppress(InputError):
                reading.prepare(written, "=", Tree("number", "0"), context)
                whole = reading.term(written, context)
                if whole.is_scalar:
                    reading.note(n.Compare("=", value, whole))


def _nearby(reading: State, law: Tree, context: Context) -> Iterator[Tree]:
    head = _head(law)
    assert head
    for statement in (reading.scope.link, *context.scope.about([head.text])[:_NEAR]):
        for side in (statement.left, statement.right):
            with suppress(InputError):
                yield from inside(reading.evidence.tree(statement, side)) if side else ()


def _head(law: Tree) -> Name | None:
    head = law.parts[0] if law.kind == "call" else law
    return head if isinstance(head, Name) else None


def _variables(law: Tree) -> tuple[Tree, ...]:
    """The arguments before the bar. A name alone and a dot show none."""
    count = law.text.split(r"\mid")[0].split(";")[0].count(SLOT) if law.kind == "call" else 0
    found = law.parts[1 : 1 + count]
    return () if [each.text for each in found] == [r"\cdot"] else found


def _at(law: Tree, point: tuple[Tree, ...], parts: Sequence[Tree]) -> Tree | None:
    """The density of the law at the point. A name alone has to be used in one way only."""
    if law.kind == "call":
        if own := _variables(law):
            return law if set(point) <= set(own) else None
        return None if point[1:] else Tree("call", law.text, (law.parts[0], *point, *law.parts[2:]))
    uses = {each for each in parts if each.kind == "call" and each.parts[0] == law}
    if not uses:
        return Tree("call", "(" + ", ".join(SLOT * len(point)) + ")", (law, *point))
    return next(iter(uses)) if len(uses) == 1 and _variables(*uses) == point else None


def _written(operator: Tree, laws: Sequence[Tree], parts: Sequence[Tree]) -> Tree | None:
    """The divergence or the entropy with this operator, if that is over the first law or over all its values."""
    scripts, head = operator.parts[0], _head(laws[0])
    named = scripts.parts[0].parts
    own = [each for each in parts if each.kind == "call" and each.parts[0] == head]
    point = _variables(laws[0]) or next(filter(None, map(_variables, own)), ())
    if not point and named and all(_head(each) != head for each in named):
        point = named
    point = point or next(filter(None, (_variables(x) for x in parts if x.kind == "call" and x.parts[0] in laws)), ())
    if not point or not all(isinstance(each, Name) for each in point):
        return None
    densities = [found for law in laws if (found := _at(law, point, parts)) is not None]
    if len(densities) < len(laws):
        return None
    q, *others = densities
    logs = [Tree("apply", "log", (each,)) for each in densities]
    body = Tree("add", "", (logs[0], Tree("negative", "", (logs[1],)))) if others else logs[0]
    if operator.kind == "big":
        if set(named) != set(point) or not standard.is_over_all(scripts.text, [each.text for each in point]):
            return None
        body = Tree("product", "", (q, body))
    elif operator.text != "E" or not _is_under(scripts, q, point, len(set(own) - {laws[0], q}) == 0):
        return None
    whole = Tree(operator.kind, operator.text, (scripts, body))
    return whole if others else Tree("negative", "", (whole,))


def _is_under(scripts: Tree, q: Tree, point: tuple[Tree, ...], is_sole: bool) -> bool:
    """Whether the subscript of a mean names this law. Its letter alone does if no other law has that letter."""
    named, _, given, stated = (each.parts for each in scripts.parts)
    head = _head(q)
    assert head
    if given:
        return False
    if stated:
        return named == point and len(stated) == 1 and stated[0].kind == "call" and _at(stated[0], point, ()) == q
    by_letter = named == (head,) or (named == point and scripts.text.endswith(rf"\sim {head.typed}}}"))
    return named == (q,) or (is_sole and by_letter)
