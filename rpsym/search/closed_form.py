"""Closed forms, written as an author would. They are proposals: the step that states one is checked like any other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from rpsym.kernel.budget import Budget, Exhausted
from rpsym.kernel.conditions import conditions
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import ZERO, Scalar
from rpsym.records.closed_forms import Request, Working
from rpsym.records.document import Advice
from rpsym.search.matrices import blocks
from rpsym.search.means import expectations
from rpsym.search.notation.from_forms import new_index
from rpsym.search.notation.polynomials import factorised, length, powers_of, signed_sum, times
from rpsym.search.notation.words import product, total
from rpsym.search.prove import SECONDS, WORK, Lemma, begin, settle_existence
from rpsym.search.scalars import sums
from rpsym.search.state import DEAD_END, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.analysis import block
from rpsym.terms.build import Eq, Ne, inv
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Defined, Node, Relation, Term
from rpsym.terms.notation import Notation
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.traversal import constant, map_children, unfolded, walk

_OPERATORS = (n.Expect, n.Variance, n.Grad, n.Minimum, Conditional, Covariance)
_PUT_BACK = ("sigmoid", "tanh", "maximum", "minimum", "l1", "sup")
_LONGEST_OPENED = 200  # monomials


def is_closed(term: Node) -> bool:
    """Whether no expectation, gradient or minimum is left."""
    return not any(isinstance(part, _OPERATORS) for part in walk(term))


def derived(
    x: Term,
    hypotheses: Sequence[Relation],
    names: Sequence[Defined],
    hints: Sequence[Advice],
    lemmas: Sequence[Lemma],
    wish: Request,
) -> Working:
    found = worked_lines(x, hypotheses, names, hints, lemmas, wish.lines)
    if found != [x]:
        return Working(found)
    return Working(found, f"no {'simpler' if is_closed(x) else 'closed'} form of {x} was found")


def worked_lines(
    x: Term,
    hypotheses: Sequence[Relation],
    names: Sequence[Defined],
    hints: Sequence[Advice] = (),
    lemmas: Sequence[Lemma] = (),
    lines: bool = False,
    budget: Budget | None = None,
) -> list[Term]:
    """Terms equal to x, of which the last is its closed form. It is x itself if none is found."""
    with suppress(Exhausted, RecursionError, *DEAD_END):
        proof, search = begin(Eq(x, x), hypotheses, hints, budget or Budget(3 * WORK, 3 * SECONDS))
        search.reader.polished = True
        for lemma in lemmas:
            proof.use(*lemma)
        names = [name for name in names if name != x]
        adopt_names(search, [name for name in names if not conditions(name)])
        settle_existence(proof, search)
        adopt_names(search, [name for name in names if all(map(proof.theory.knows, conditions(name)))])
        result = shortest(search, x)
        if not is_closed(result) and (
            general := [Ne(scalar, 0) for scalar in search.undecided if Ne(scalar, 0) not in hypotheses]
        ):
            # The formula for the general case usually holds in the special ones too.
            return worked_lines(x, [*hypotheses, *general], names, hints, lemmas, lines, budget)
        if not is_closed(result) and length(result) >= length(x):
            return [x]
        if not lines:
            return [result]
        spread = _replaced(x, lambda mean: expectations.spread(search, mean) if isinstance(mean, n.Expect) else None)
        steps = [x, spread, _replaced(spread, lambda part: shortest(search, part)), result]
        return list(dict.fromkeys(steps))[1:] or [x]
    return [x]


def adopt_names(search: Search, names: Sequence[Defined]) -> None:
    """Fold a name back in wherever its product or scalar turns up."""
    reader, found = search.reader, dict[tuple[Term, ...], Term]()
    kept, reader.names = reader.names, {}
    reader.forget()
    for name in names:
        if name.is_scalar:
            word = search.value(name)
            single = len(word) == 1 and not word.bottom and word.terms[0][1] == 1 and len(word.terms[0][0]) == 1
            factors: tuple[Term, ...] = (reader.scalar(word),) if single else ()
        else:
            coefficient, factors = search.single_word(name) or (None, ())
            factors = factors if coefficient == n.as_term(1) else ()
        renames_symbol = len(factors) == 1 and isinstance(factors[0], n.Symbol)
        if factors and not renames_symbol and is_closed(name) == all(map(is_closed, factors)):
            found[factors] = name
    for root in calls(search.terms_of(), "sqrtm"):
        found |= {(root, root): root.arg, (inv(root), inv(root)): inv(root.arg)}
    reader.names, reader.definitions = found | kept, [name for name in names if is_closed(name)]
    reader.forget()


def _replaced(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """With each outermost expectation, gradient or minimum changed."""
    if is_closed(term):
        return term
    if isinstance(inside := unfolded(term), _OPERATORS):
        return term if (changed := change(inside)) is None else changed
    return map_children(inside, lambda part: _replaced(part, change) if isinstance(part, Term) else part)


def shortest(search: Search, term: Term) -> Term:
    rows, columns = (blocks.parts_of(search, size) for size in term.shape)
    if rows[1:] + columns[1:] and any(isinstance(x, Selector | n.Unit) for x in walk(search.tidied(term))):
        pieces = [[shortest(search, down.T @ term @ across) for across in columns] for down in rows]
        if not any(isinstance(x, Selector) for row in pieces for x in walk(*row)):
            return block(pieces)
    ways = (_finished(search, way) for way in _ways(search, term))
    return min(ways, key=_awkwardness)


def _awkwardness(term: Term) -> tuple[bool, int]:
    return not is_closed(term), length(term)


def _finished(search: Search, term: Term) -> Term:
    """With the arguments of functions tidied, names put back, and powers restored that had become exponentials."""
    if isinstance(term, (n.Symbol, Defined, n.Number, *_OPERATORS)):
        return term
    for name in search.reader.definitions:
        if name.shape == term.shape and length(term) > 1 and is_closed(term) and search.same(name, term):
            return name
    if term.is_scalar and is_closed(term) and not isinstance(term, Notation):
        shorter = min((term, *_in_notation(search, term)), key=length)
        if shorter != term:
            return shorter
    if isinstance(term, n.Apply) and term.function not in ("tr", "norm", "diag", "diagonal"):
        term = n.Apply(term.function, min((term.arg, search.tidied(term.arg)), key=_awkwardness))
    term = map_children(term, lambda part: _finished(search, part) if isinstance(part, Term) else part)
    match term:
        case n.Pow(n.Apply("exp", arg), exponent):
            return _exponential(search, exponent * arg)
        case n.Div(top, n.Apply("exp", arg)) if top == n.as_term(1):
            return _exponential(search, -arg)
        case n.Div(top, n.Pow(base, exponent)) if top == n.as_term(1) and constant(exponent) is None:
            return base ** search.tidied(-exponent)
        case n.Div(n.Apply("sqrt", arg) as root, below) if arg == below:
            return 1 / root
        case n.Mul(n.Apply("exp", a), n.Apply("exp", b)):
            return _exponential(search, a + b)
        case n.Mul(n.Apply("sqrt", a), n.Apply("sqrt", b)):
            return n.Apply("sqrt", a * b)
        case n.Apply("exp", arg):
            return _exponential(search, arg)
    return term


def _in_notation(search: Search, term: Term) -> Iterator[Term]:
    """With a sigmoid, a maximum or a norm of the problem put back, by solving it for a quantity in its meaning."""
    for written in walk(*search.subjects):
        if not (isinstance(written, Notation) and written.kind in _PUT_BACK and is_closed(written)):
            continue
        with suppress(*DEAD_END):
            value, meaning = search.value(term), search.value(written)
            own = [g for g in meaning.generators if g in value.generators and not search.reader.is_parameter(g)]
            for g in own[-1:]:
                top, bottom = powers_of(meaning.numerator, g), powers_of(meaning.denominator, g)
                step, new = max(*top, *bottom), Scalar.generator(g)
                used = {*top, *bottom, *powers_of(value.numerator, g), *powers_of(value.denominator, g)}
                if all(k % step == 0 for k in used):
                    (b, a), (d, c) = ([part.get(k, ZERO) for k in (0, step)] for part in (top, bottom))
                    solved = (d * new - b) * (a - c * new).inverse()
                    above, below = (_composed(part, g, step, solved) for part in (value.numerator, value.denominator))
                    yield search.reader.scalar(above * below.inverse(), {g: written})


def _composed(polynomial: Scalar, generator: int, step: int, value: Scalar) -> Scalar:
    """With a value in place of one power of a generator."""
    return polynomial.compose(lambda g, k: value ** (k // step) if g == generator else Scalar.generator(g) ** k)


def _exponential(search: Search, exponent: Term) -> Term:
    value = search.value(exponent)
    for g in value.generators if len(value) == 1 else ():
        for call in calls([search.reader.generator(g)], "log"):
            return _finished(search, call.arg) ** search.reader.scalar(value * Scalar.generator(g).inverse())
    return n.Apply("exp", search.tidied(exponent))


def _ways(search: Search, term: Term) -> Iterator[Term]:
    if term.is_scalar:
        value = search.value(term)
        yield search.reader.scalar(value)
        yield from _with_one_exponential(search, value) if len(value) == 1 else ()
        for index, summand, rest, _ in sums.openings(search, value) if len(value) <= _LONGEST_OPENED else ():
            parts = [search.reader.scalar(rest.over(value))] if rest else []
            yield signed_sum([*parts, n.Sum(search.reader.scalar(flatten(search.algebra, summand).over(value)), index)])
    else:
        yield search.tidied(term)
        yield from _with_common_factor(search, term)
        if any(search.algebra.letters[letter].reciprocal for letter in search.letters_in(term)) and term.shape[1] == 1:
            i = new_index(term.shape[0], term.indices)
            yield n.Entries(search.reader.scalar(search.value(term[i])), (i,))
        yield from _with_common_start(search, term)
    # The normal form would multiply out inv(A) @ b.
    if (
        isinstance(point := unfolded(term), n.Minimum)
        and point.arg
        and (found := search.theory.unfolded.get(point)) is not None
    ):
        yield found


def _with_one_exponential(search: Search, value: Scalar) -> Iterator[Term]:
    exponents, rest = [], value
    for factor, k in factorised(value)[1]:
        for call in calls([search.reader.scalar(factor)], "exp"):
            exponents.append(k * call.arg)
            rest *= factor.inverse() ** k if k > 0 else factor**-k
    if len(exponents) > 1:
        yield times(search.reader.scalar(rest), [n.Apply("exp", total(exponents))])


def _with_common_start(search: Search, term: Term) -> Iterator[Term]:
    """A @ x - A @ y as A @ (x - y)."""
    monomials = search.monomials(term)
    if len(monomials) > 1 and all(len(m.factors) > 1 and not m.entries for m in monomials):
        first, *others = {monomial.factors[0] for monomial in monomials}
        if not others and first.shape[1] != 1:
            rest = total([search.reader.scalar(m.coefficient) * product(m.factors[1:]) for m in monomials])
            yield first @ shortest(search, rest)


def _with_common_factor(search: Search, term: Term) -> Iterator[Term]:
    form = search.theory.form(term)
    for scalar in form.terms.values() if len(form.terms) > 1 else ():
        factor = search.reader.scalar(scalar)
        if all(not (other * scalar.inverse()).bottom for other in form.terms.values()) and len(scalar) == 1:
            rest = type(form)(form.ports, {diagram: other * scalar.inverse() for diagram, other in form.terms.items()})
            yield times(factor, [search.reader.term(rest, term.shape)])
