"""A link of the form `name = formula` that solves an equation just before it. A star or a hat may mark the name."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rpsym.links.means import is_mean
from rpsym.links.premises import Fact, facts_of
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.pieces import spell
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import Call, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import map_children, walk

_NEAR = 8  # statements
_ORDERS = {"<", "<=", ">", ">="}
_LABEL = r"\*|\\star|\\ast|opt|max|min|ML|MLE|MAP"
_MARKED = re.compile(rf"\\(?:wide)?hat(?P<a>[^_^]+)(?:[_^](?:{_LABEL}))?|(?P<b>[^_^]+)[_^](?:{_LABEL})")
_POSING = ("derivative", "gradient", "differentiat", "solv", "stationar", "optimality", "setting")
_IDLE = re.compile(r"\\(mathrm|text)|[{} ]")


def solved(scope: Scope, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    """The equations that have the name, and are not yet solved for it. For a bound on the name, such bounds."""
    if not (isinstance(link, n.Compare) and isinstance(link.lhs, n.Symbol | Call)):
        return
    for fact in (fact for fact in facts if fact.sources and not fact.instance):
        before, source = fact.relation, fact.sources[-1] if fact.sources[0].last is False else fact.sources[0]
        is_alike = isinstance(before, n.Compare) and (before.op == link.op or {before.op, link.op} <= _ORDERS)
        if is_alike and _is_near(scope, source) and link.lhs in walk(before) and link.lhs not in before.children:
            yield fact


def _is_near(scope: Scope, source: Statement) -> bool:
    return source.links is not None or (scope.follows(source, _NEAR) and source.setting.displayed)


def put_in(equation: n.Compare, solution: n.Compare) -> n.Compare:
    def visit(part: Any) -> Any:
        if isinstance(part, n.Grad) and part.variable == solution.lhs:
            return replace(part, at=visit(part.at))
        if part == solution.lhs:
            return solution.rhs
        return part if isinstance(part, n.Symbol) or solution.lhs in part.bound else map_children(part, visit)

    return map_children(equation, visit)


def of_marked(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    """The last equation that is to be solved for x, as one in the x^* of the link."""
    scope, name = reading.scope, link.children[0]
    if not (getattr(link, "op", "") == "=" and isinstance(name, n.Symbol | Call)) or scope.link.before:
        return
    if not (found := _MARKED.fullmatch(_IDLE.sub("", str(name)))):
        return
    near = scope.facts.around(scope.link, _NEAR)
    posed = (x for x in near if x.sign.text == "=" and x.last and x.role != "definition" and _is_near(scope, x))
    posed = (x for x in posed if scope.holds(x) and (x.role == "equation" or x.cue == "arrow" or _is_set_to_zero(x)))
    for statement in list(posed)[-1:]:
        for fact in facts_of(reading, statement):
            equation, shapes = reading.shapes.settled(fact.relation), reading.shapes
            # An estimate does not solve an equation between means.
            if found["a"] and any(map(is_mean, walk(equation))):
                continue
            for x in (x for x in equation.free if _IDLE.sub("", x.name) == (found["a"] or found["b"])):
                if isinstance(x, n.Symbol) and x not in link.free and not hides(equation, x.name):
                    with suppress(InputError):
                        old, own = map(shapes.settled, shapes.alike((x, name), "compare"))
                        reads = SymbolReading(str(name), f"the {x} that solves the equation before it", "inferred")
                        yield replace(fact, relation=substitute(shapes.settled(equation), {old: own}), reads=(reads,))


def _is_set_to_zero(statement: Statement) -> bool:
    is_posed = any(word.startswith(_POSING) for word in statement.setting.prose)
    return is_posed and "0" in map(spell, (statement.left, statement.right))
