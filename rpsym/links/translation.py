"""The opaque terms of a link as the prover's own functions, sequences, ranges and means.

Terms that are not plainly the same become unrelated unknowns, so what is proved of the translation holds of the link. A
counterexample need not, so none is reported.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rpsym.kernel.budget import Unsupported
from rpsym.links.means import is_mean
from rpsym.links.ranges import plus
from rpsym.paper.claims.regularity import Regularity
from rpsym.paper.facts.statement import Statement
from rpsym.terms import nodes as n
from rpsym.terms.declare import checked
from rpsym.terms.functions import GRADIENT, OUTCOME, VALUE, Function, Value
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, SLOT, TOTAL, Call, Fixed, Moments, Over, start_of_series
from rpsym.terms.probability import Conditional
from rpsym.terms.ranges import ForAll, Range, counter
from rpsym.terms.substitution import fresh
from rpsym.terms.traversal import map_children, walk

_SLOPE = re.compile(r"\\partial_\{(\d+)\} (.*)")
_HOLE = n.Symbol(r"\cdot", latex=r"\cdot")
Bound = Mapping[n.Symbol, n.Symbol]
Label = tuple[str, tuple[Term, ...]]


def labels(relation: n.Node) -> set[Label]:
    return {(part.label, part.limits) for part in walk(relation) if isinstance(part, Over) and is_mean(part)}


def applied(call: Call) -> tuple[Call, str]:
    """The call of the function itself, and whether the term is its value or its gradient."""
    slope = _SLOPE.fullmatch(call.name)
    if not slope or int(slope[1]) != len(call.args):
        return call, VALUE
    return Call(slope[2], call.args, indices_count=len(call.args) - 1), GRADIENT


class Translation:
    """If the link has a mean, all but the `fixed` atoms are random. `known` are those that a conditional mean is given.

    With one kind of mean in the link, that is the mean. With several, each has to be total or conditional.
    """

    def __init__(
        self,
        link: n.Relation,
        fixed: frozenset[Term],
        known: Mapping[Label, frozenset[Term]],
        regularity: Callable[[Call], Regularity],
        is_conditional: Callable[[str], bool],
    ) -> None:
        own = labels(link)
        self._is_random = bool(own)
        self._outer: Label = next(iter(own)) if len(own) == 1 else (TOTAL, ())
        self._fixed, self._known, self._regularity = set(fixed), known, regularity
        self._is_conditional = is_conditional
        self._made: dict[object, Any] = {}
        # The integers that are taken to be naturals, what else is taken for granted, and the statements used.
        self.naturals: dict[n.Symbol, n.Symbol] = {}
        self.conditions: dict[n.Relation, n.Node] = {}
        self.regular: dict[Function, list[Statement]] = {}

    def __call__(self, formula: Any, bound: Bound | None = None) -> Any:
        bound = bound or {}
        match formula:
            case n.Symbol():
                return self._symbol(formula, bound)
            case n.Eye() | n.Zeros() | n.Ones() | n.Index():
                return formula
            case Call(args=args) if args and not formula.is_member:
                return self._call(formula, bound)
            case Call():
                return self._atom(formula, bound)
            case Over():
                return self._over(formula, bound)
            case ForAll(variables, statement):
                own = {x: replace(fresh(x), flags=x.flags | {"integer", "nonnegative"}) for x in variables}
                return ForAll(tuple(own.values()), self(statement, {**bound, **own}))
        if formula.bound and (self._is_random or not isinstance(formula, n.Grad)):
            raise Unsupported("a binder among unknowns")
        return map_children(formula, lambda child: self(child, bound))

    def _symbol(self, x: n.Symbol, bound: Bound) -> Term:
        if x in bound or x in self.naturals:
            return {**self.naturals, **bound}[x]
        if not self._is_random or "dimension" in x.flags:
            return x
        if "integer" in x.flags or x in self._fixed:
            self.conditions[Fixed(x)] = x
            return x
        return self._atom(x, bound)

    def _index(self, index: Term, bound: Bound) -> Term | None:
        """An index is no more random than the member that it picks."""
        if not all(isinstance(x, n.Symbol) for x in index.free) or any(isinstance(x, Call | Over) for x in walk(index)):
            return None

        def visit(part: Any) -> Any:
            return (
                {**self.naturals, **bound}.get(part, part) if isinstance(part, n.Symbol) else map_children(part, visit)
            )

        found: Term = visit(index)
        return found if found.is_scalar and n.is_integer(found) else None

    def _atom(self, term: Term, bound: Bound, is_random: bool | None = None) -> Term:
        """A term as one unknown, or as a member of the sequence of all terms that differ from it in one index."""
        inner = {x for part in walk(term) for x in part.bound}
        indices = [
            each
            for each in dict.fromkeys(_indices(term))
            if inner.isdisjoint(each.free) and self._index(each, bound) is not None
        ]
        moving = [each for each in indices if not bound.keys().isdisjoint(each.free)] or indices[-1:]
        pattern = _with_hole(term, moving[0]) if moving else term
        if is_random is None:
            is_random = self._is_random and term not in self._fixed
        if not bound.keys().isdisjoint(pattern.free):
            if isinstance(term, Call) and not self._is_random:
                return self._applied(term, bound)
            raise Unsupported("an unknown with several indices")
        name = str(pattern).replace(r"\cdot", r"\bullet")
        flags = term.flags if isinstance(term, Call | n.Symbol) else frozenset[str]()
        key = pattern, is_random
        if key not in self._made and not (moving or is_random):
            self._made[key] = n.Symbol(name, term.shape, flags, None, name)
        elif key not in self._made:
            kind, source = "sequence" if moving else "variable", OUTCOME if is_random else None
            self._made[key] = Function(name, kind, term.shape, flags=flags, source=source, latex=name)
        made = self._made[key]
        arguments = [each for index in moving[:1] if (each := self._index(index, bound)) is not None]
        value = made if isinstance(made, n.Symbol) else Value(made, tuple(arguments))
        if self._is_random:
            self.conditions[Moments(term) if is_random else Fixed(term)] = value
        return value

    def _applied(self, call: Call, bound: Bound) -> Term:
        takes = tuple(each.shape for each in call.args)
        name = call.name.replace(SLOT, r"\bullet")
        f = self._made.setdefault((name, takes, call.shape), Function(name, "function", call.shape, takes, latex=name))
        value = Value(f, tuple(self(each, bound) for each in call.args))
        return n.Apply("abs", value) if "nonnegative" in call.flags and call.is_scalar else value

    def _call(self, term: Call, bound: Bound) -> Term:
        """Under a mean, a function may be random itself, unless it is one function whose properties are stated."""
        call, part = applied(term)
        indices = tuple(plus(each, 0) for each in call.args[: call.indices_count])
        own = self._regularity(call) if all(bound.keys().isdisjoint(each.free) for each in indices) else Regularity()
        if not own.qualities or (self._is_random and indices):
            return self._atom(term, bound) if self._is_random else self._applied(term, bound)
        key = call.name, indices, call.args[-1].shape
        if key not in self._made:
            self._made[key] = self._function(call, own)
            self.regular[self._made[key]] = own.sources
        if self._is_random:
            self.conditions[Fixed(replace(call, args=(_HOLE,)))] = self._made[key]
        return Value(self._made[key], (self(call.args[-1], bound),), part)

    def _function(self, call: Call, own: Regularity) -> Function:
        stated = [each for each in own.qualities.values() if each is not None]
        self._fixed |= {part for each in stated for part in walk(each) if isinstance(part, n.Symbol | Call)}
        smooth, strong, lipschitz = (
            None if (constant := own.qualities.get(key)) is None else self(constant)
            for key in ("smooth", "strongly convex", "lipschitz")
        )
        name = str(replace(call, args=(*call.args[:-1], _HOLE))).removesuffix(r"(\cdot)")
        flags = frozenset({"convex", "differentiable"}.intersection(own.qualities))
        takes = (call.args[-1].shape,)
        return checked(Function(name, "function", n.SCALAR, takes, flags, None, smooth, strong, lipschitz, latex=name))

    def _over(self, over: Over, bound: Bound) -> Term:
        if is_mean(over):
            return self._mean(over, bound)
        start = start_of_series(over.label)
        ends = [self._index(each, bound) for each in over.limits] if over.label == RANGE else []
        low, high = (
            ends
            if ends and all(each is not None for each in ends)
            else (None if start is None else n.as_term(start), None)
        )
        if over.kind not in ("sum", "product") or low is None or len(over.variables) != 1:
            return self._atom(over, bound)
        t = fresh(counter(over.variables[0]))
        return Range(over.kind, self(over.body, {**bound, over.variables[0]: t}), t, low, high)

    def _mean(self, mean: Over, bound: Bound) -> Term:
        label = mean.label, mean.limits
        is_inner = self._outer == (TOTAL, ()) and self._is_conditional(mean.label)
        if not self._is_random or not (is_inner or (label == self._outer and bound.keys().isdisjoint(_free(label)))):
            raise Unsupported("a mean under another law")
        body = self(mean.body, bound)
        if label == self._outer:
            return n.Expect(body, body.randoms)
        # All that is known at the mean is held in one variable of its own.
        past = Call(mean.label, mean.limits, indices_count=len(mean.limits))
        given = [self._atom(past, bound, is_random=True)]
        del self.conditions[Moments(past)]
        for atom in sorted(self._known.get(label, ()) if not bound else (), key=str):
            if (value := self(atom)).randoms:
                given.append(value)
                self.conditions[Fixed(atom, mean.label)] = given[0]
        return Conditional(body, tuple(given))


def _free(label: Label) -> set[n.Declared]:
    return {x for each in label[1] for x in each.free}


def _indices(term: n.Node) -> Iterator[Term]:
    for part in walk(term):
        yield from (plus(each, 0) for each in (part.args[: part.indices_count] if isinstance(part, Call) else ()))


def _with_hole(term: Any, index: Term) -> Any:
    if isinstance(term, n.Symbol):
        return term
    term = map_children(term, lambda child: _with_hole(child, index))
    if not isinstance(term, Call):
        return term
    indices = (_HOLE if plus(each, 0) == index else plus(each, 0) for each in term.args[: term.indices_count])
    return replace(term, args=(*indices, *term.args[term.indices_count :]))
