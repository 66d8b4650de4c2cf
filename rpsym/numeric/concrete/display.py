"""A counterexample to a concrete statement, told in terms of the functions, members and law that it stands for."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from rpsym.numeric.arithmetic import kinds, matrices
from rpsym.numeric.arithmetic.limits import NoValue, Work
from rpsym.numeric.concrete.functions import Polynomial, Separable
from rpsym.numeric.concrete.statement import Concrete
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.problem import Outcome
from rpsym.numeric.evaluate.scope import Run, Scope
from rpsym.numeric.examples import shown_value
from rpsym.records.evidence import Counterexample
from rpsym.records.evidence import Value as Rows
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq
from rpsym.terms.functions import VALUE, Function, Value
from rpsym.terms.nodes import Compare, Index, Symbol, Term
from rpsym.terms.sizes import dimensions
from rpsym.typeset.names import name_to_latex

Listed = list[tuple[Symbol | Index, Rows]]
_WORK = 2_000_000


def told(concrete: Concrete, found: Outcome, example: Counterexample) -> Counterexample:
    translate, run = concrete.translate, Run(Work(_WORK), found.instance.variant)
    sizes = Evaluator(run, found.instance.values)
    # A coefficient that the statement never reads can be anything.
    unread = {x: matrices.zeros(*sizes.shape(x)) for x in concrete.problem().coefficients if _has_sizes(x, found)}
    scope = Evaluator(run, unread | found.instance.values)
    hidden = set(translate.stand_ins.values())
    values: Listed = [(x, value) for x, value in example.values if x not in hidden]
    shown = {x for x, _ in values}
    own = [(x, k) for x, k in concrete.design.integers.items() if isinstance(x, Symbol | Index) and x not in shown]
    values += [(x, ((Fraction(k),),)) for x, k in own]
    taken, functions = {x.name for x, _ in values}, []
    for (f, which), model in translate.models.items():
        with suppress(NoValue):
            functions.append(_formula(scope, f, which, model, taken, values))
    values += _members(scope, concrete)
    return replace(example, values=tuple(values), notes=(*example.notes, *_notes(concrete)), functions=tuple(functions))


def _has_sizes(x: Symbol, found: Outcome) -> bool:
    return all(dim in found.instance.values for size in x.shape for dim in dimensions(size))


def _members(scope: Scope, concrete: Concrete) -> Listed:
    """A scalar that is random is listed as a vector, with an entry for each outcome."""
    translate, found = concrete.translate, []
    order = list(dict.fromkeys(f for f, _, _ in translate.members))
    for f, position in sorted(
        {(f, k) for f, k, _ in translate.members}, key=lambda pair: (order.index(pair[0]), pair[1])
    ):
        outcomes = [faces for faces, _ in concrete.design.outcomes] if f.is_random else [()]
        at = (
            ""
            if f.kind == "variable"
            else "t"
            if translate.last < 0 and f not in translate.recurrences
            else str(position)
        )
        name, latex = f.name + f"[{at}]" * bool(at), (f.latex or name_to_latex(f.name))
        latex = f"{{{latex}}}_{{{at}}}" if at else latex
        with suppress(NoValue, KeyError):
            rows = [shown_value(scope.value(translate.members[f, position, faces])) for faces in outcomes]
            if len(set(rows)) == 1 or f.dims == n.SCALAR:
                found.append(
                    (Symbol(name, latex=latex), rows[0] if len(set(rows)) == 1 else tuple(row for (row,) in rows))
                )
            else:
                found += [
                    (Symbol(f"{name} at outcome {k}", latex=rf"{latex}(\omega_{{{k}}})"), each)
                    for k, each in enumerate(rows, 1)
                ]
    return list(found)


def _notes(concrete: Concrete) -> Iterator[str]:
    translate, outcomes = concrete.translate, concrete.design.outcomes
    present = list(dict.fromkeys(f for f, _, _ in translate.members))
    if len(outcomes) > 1 and any(f.is_random for f in present):
        chances = ", ".join(str(chance) for _, chance in outcomes)
        yield f"there are {len(outcomes)} outcomes, with chances {chances}, and a random scalar is listed by outcome"
        yield from ["the sides are those at outcome 1"] * concrete.is_random
    ending = [f.name for f in present if f.kind == "sequence" and f not in translate.recurrences]
    if concrete.is_general and ending and translate.last >= 0:
        yield f"{', '.join(ending)} stay{'s' * (len(ending) == 1)} constant from member {translate.last} on"
    for rule in translate.recurrences.values():
        yield f"the later members follow {Eq(rule.value, rule.other)}"


def _formula(
    scope: Scope, f: Function, which: int, model: Separable | Polynomial, taken: set[str], values: Listed
) -> Compare:
    letters = [letter for letter in "xuvyzwpqrs" if letter not in taken] + [f"x{k}" for k in range(len(f.takes))]
    args = tuple(Symbol(letter, shape) for letter, shape in zip(letters, f.takes, strict=False))
    own = Value(f, (*[n.as_term(which)] * bool(which), *args))
    if isinstance(model, Polynomial):
        body = model.at(args, VALUE)
        values += [
            (x, shown_value(scope.value(x)))
            for x in body.free
            if isinstance(x, Symbol) and x not in args and not x.is_whole
        ]
        return Eq(own, body)

    def number(scope: Scope, term: Term) -> Term:
        if kinds.level(value := scope.scalar(term)) == 0:
            return n.as_term(value)
        values.append((named := Symbol(f"{f.name}_{len(values)}"), shown_value([[value]])))
        return named

    terms, (rows, columns) = [], scope.shape(args[0])
    if rows == columns == 1:
        args = (replace(args[0], dims=n.SCALAR),)
        own = Value(replace(f, takes=(n.SCALAR,)), (*own.args[:-1], *args))
    for inner in scope.each(model.indices):
        where = tuple(inner.size(i) for i in model.indices[: 1 + (columns > 1)])
        x = args[0] if args[0].is_scalar else args[0][where if len(where) > 1 or args[0].shape[1] == 1 else (*where, 1)]
        shapes = [(c / 2, s, True) for c, s in model.bends] + [(c, s, False) for c, s in model.kinks]
        terms += [] if model.curvature is None else [(number(inner, model.curvature / 2), x**2)]
        for c, s, smooth in shapes:
            gap = (
                x
                if (knot := number(inner, s)) == n.as_term(0)
                else x + knot.arg
                if isinstance(knot, n.Neg)
                else x - knot
            )
            terms.append((number(inner, c), gap * abs(gap) if smooth else abs(gap)))
        terms.append((number(inner, model.slope), x))
    parts = [_times(c, term) for c, term in terms if c != n.as_term(0)]
    parts += [c for c in [number(scope, model.constant)] if c != n.as_term(0) or not parts]
    return Eq(own, n.Add(tuple(parts)) if parts[1:] else parts[0])


def _times(c: Term, term: Term) -> Term:
    return n.Neg(_times(c.arg, term)) if isinstance(c, n.Neg) else term if c == n.as_term(1) else c * term
