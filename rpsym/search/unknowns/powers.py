"""Powers with a symbolic exponent: how they relate to one another, and to the logarithms in the hypotheses."""

from collections.abc import Iterator

from rpsym.kernel.rules import functions, quantifiers
from rpsym.library import lemmas
from rpsym.search.matrices import rewriting
from rpsym.search.state import QUICK, SOLVER, Search, calls
from rpsym.search.unknowns.parts import distinct, of_kind, offset, parts
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, exp, log
from rpsym.terms.nodes import Pow, Relation, Term
from rpsym.terms.ranges import counter
from rpsym.terms.traversal import constant, walk

_LONGEST_STEP = 4
_MOST = 4


def of_a_matrix(goal: Relation) -> bool:
    """Whether it has a matrix to a symbolic power."""
    return any(not power.is_scalar and power.exponent.free for power in of_kind(Pow, walk(goal)))


def explain(search: Search, power: Pow) -> None:
    """Of two powers of one base, the higher is a multiple of the lower. A matrix commutes with its powers."""
    if constant(power.exponent) is not None or not n.is_integer(power.exponent) or ("intertwined",) in search.met:
        return
    if power.is_scalar and search.has_unknowns:
        _sign(search, power)
        _size(search, power)
    for other in of_kind(Pow, search.terms_of()):
        if other == power or other in search.replaced or set(other.indices) != set(power.indices):
            continue
        gap = offset(search, power.exponent, other.exponent) if search.same(other.base, power.base) else None
        if gap is not None and abs(gap) <= _LONGEST_STEP:
            high, low = (power, other) if gap >= 0 else (other, power)
            if _equate(search, high, _product(search, low.base, low.exponent, n.as_term(abs(gap)))):
                search.replaced[high] = low
                if gap >= 0:
                    return
    if not power.is_scalar:
        search.met.add(("intertwined",))
        try:
            for equation in _of_matrix(search, power):
                rewriting.adopt(search, equation)
        finally:
            search.met.discard(("intertwined",))


def _of_matrix(search: Search, power: Pow) -> Iterator[Relation]:
    """How the power acts on eigenvectors, and on what commutes with its base or turns that into another."""
    a = power.base
    others = [other for other in of_kind(Pow, search.terms_of()) if not other.is_scalar and other != power]
    turned = Pow(a.T, power.exponent)
    named = [
        x for x in of_kind(Term, walk(*search.matrix_facts, *search.terms_of())) if isinstance(x, n.Symbol | n.Ones)
    ]
    sides = [side for x in (a, *named) if not x.is_scalar for side in (x, x.T) if side.shape[0] == a.shape[0]]
    needed = search.same(a, a.T) or any(search.same(other.base, a.T) for other in others)
    actions = [
        (own, v, b)
        for own in (power, turned)
        for v in distinct(search, sides)
        for b in _images(search, own.base, v, others)
    ]
    if needed or any(own == turned for own, _, _ in actions):
        for equation in search.conclude(functions.transposed_power, power):
            yield equation
            yield from _respelled(search, turned, others)
    for own, v, b in actions:
        yield from search.conclude(functions.intertwined, own, v, b, effort=SOLVER)
        yield from _respelled(search, Pow(b, power.exponent), [power, *others]) if not b.is_scalar else ()


def _images(search: Search, a: Term, v: Term, others: list[Pow]) -> list[Term]:
    """A B with A V = V B."""
    if not search.theory.form(a @ v):
        return [n.as_term(0, (v.shape[1], v.shape[1]))][: v.shape[1] == 1]
    if v.shape[1] == 1:
        return [] if (ratio := search.ratio(a @ v, v)) is None else [search.reader.scalar(ratio)]
    bases = [b for b in (a, *(other.base for other in others)) if b.shape[0] == v.shape[1]]
    return [b for b in bases if search.same(a @ v, v @ b)][:1]


def _respelled(search: Search, power: Pow, others: list[Pow]) -> Iterator[Relation]:
    """The letter of a matrix power goes by how it is written."""
    for other in others:
        if other != power and search.same(other.base, power.base) and search.same(other.exponent, power.exponent):
            yield from search.conclude(quantifiers.equal_powers, power, other)


def _product(search: Search, base: Term, first: Term, second: Term) -> Pow:
    """A power that has no letter, and is normalised as a product."""
    whole = Pow(base, n.Add((first, second, n.as_term(0))))
    any(search.apply(functions.power_of_sum, whole, first, second, natural) for natural in (True, False))
    return whole


def _equate(search: Search, power: Pow, other: Pow) -> bool:
    equations = search.conclude(quantifiers.equal_powers, power, other) if other in search.theory.unfolded else []
    for equation in equations:
        rewriting.adopt(search, equation)
    return bool(equations)


def _symbolic(nodes: list[n.Node]) -> list[Pow]:
    return [power for power in of_kind(Pow, nodes) if power.is_scalar and constant(power.exponent) is None][:_MOST]


def signs(search: Search, goal: Relation) -> None:
    for power in _symbolic(parts(search, goal, *search.scalar_facts)):
        _sign(search, power)


def _sign(search: Search, power: Pow) -> None:
    """A power of a number between 0 and 1 lies there too."""
    if ("sign", power) not in search.met:
        search.met.add(("sign", power))
        tries = (search.conclude(functions.ordered_powers, power, x, effort=SOLVER) for x in (n.as_term(1), power.base))
        search.scalar_facts += next(filter(None, tries), [])


def _size(search: Search, power: Pow) -> None:
    """|b|^t is the size of b^t."""
    base, t = power.base, counter()
    if isinstance(base, n.Apply) and base.function == "abs" and ("size",) not in search.met:
        search.met.add(("size",))
        try:
            statement = Eq(abs(base.arg**t), base**t)
            for fact in search.conclude(
                quantifiers.induction, statement, t, n.as_term(0), power.exponent, 1, effort=SOLVER
            ):
                search.learn(fact)
        finally:
            search.met.discard(("size",))


def bounds(search: Search, goal: Relation) -> Iterator[Relation]:
    """(1 - x)^T <= exp(-x T), and exp(y) <= X wherever the hypotheses give y <= log X."""
    written = parts(search, goal, *search.scalar_facts)
    exponents: list[Term] = [call.arg for call in calls(written, "exp")][:_MOST]
    powers = _symbolic(written)
    for power in powers:
        if found := search.conclude(functions.ordered_powers, power, exp(power.base - 1), effort=SOLVER):
            yield from found
            exponents.append(power.exponent * (power.base - 1))
        if search.shows(power.base > 0, QUICK) or search.shows(power.base > 0, SOLVER):
            exponents.append(power.exponent * log(power.base))
        for other in powers:
            if other != power and search.same(other.exponent, power.exponent):
                yield from search.conclude(functions.ordered_powers, power, other.base, effort=SOLVER)
    logs = [sign * call for call in calls(written, "log")[:_MOST] for sign in (1, -1)]
    for place, y in enumerate(exponents):
        for z in (*exponents[place + 1 :], *logs):
            for a, b in ((y, z), (z, y)) if not search.same(y, z) else ():
                if found := search.conclude(lemmas.exp_increases, a, b, False, effort=SOLVER):
                    yield from found
                    if getattr(goal, "op", "") in ("<", ">"):
                        yield from search.conclude(lemmas.exp_increases, a, b, True, effort=SOLVER)
                    break
