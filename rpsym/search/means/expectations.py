"""Expectations that are not polynomial: pull the constants out, and use the law on the core that is left."""

from collections.abc import Iterator
from contextlib import suppress

from rpsym.kernel.normal.scalars import Monomial, Scalar
from rpsym.kernel.rules import expectation, laws, structure
from rpsym.records.document import Symmetry
from rpsym.search.matrices import rewriting
from rpsym.search.means.laws import by_law, gaussian_grams
from rpsym.search.notation.polynomials import collected, factorised, signed_sum, times
from rpsym.search.notation.words import Word, product, transposed, written_factors
from rpsym.search.state import DEAD_END, QUICK, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, exists, inv, tr
from rpsym.terms.nodes import Expect, Symbol, Term
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import spare_index, unfolded, walk


def simplify(search: Search, mean: Expect) -> bool:
    first = polynomial_in(search, mean)
    if len(first) == len(mean.over):
        # The formula for Haar moments depends on whether there is just one row.
        for x in mean.over:
            if x.law and x.law.kind == "haar":
                search.split_on(n.as_term(x.shape[0]) - 1)
        return False
    if first:
        return search.apply(expectation.fubini, mean, first)
    letters = [search.algebra.letters[letter] for letter in search.letters_in(mean.body)]
    if (
        len(mean.over) > 1
        and all(len(letter.randoms & set(mean.over)) < 2 for letter in letters)
        and search.apply(expectation.fubini, mean, mean.over[:1])
    ):
        return True
    return any(way(search, mean) for way in (_even_part, by_law, split, _by_terms, pull_out, _isotropic, _renamed))


def _even_part(search: Search, mean: Expect) -> bool:
    """An exponential in a denominator may cancel against its mirror image, as in a sigmoid."""
    if not (mean.is_scalar and search.value(mean.body).bottom and calls(list(walk(mean.body)), "exp")):
        return False
    x = mean.over[0]
    even = Expect(mean.body + substitute(mean.body, {x: -x}), mean.over)
    return (
        search.shows(Eq(even.body, even.body))
        and x in polynomial_in(search, even)
        and search.apply(laws.symmetrised, mean, x)
    )


def _by_terms(search: Search, mean: Expect) -> bool:
    """A sum of absolute values, whose means are known one by one."""
    whole = unfolded(mean.body)
    if not (isinstance(whole, n.Sum) and calls([unfolded(whole.body)], "abs")):
        return False
    return search.apply(expectation.linearity, mean, n.Sum(Expect(whole.body, mean.over), whole.index))


def _renamed(search: Search, mean: Expect) -> bool:
    """Of several symbols with one law, use the one that was integrated first."""
    first = next(
        (term.over for term in search.terms_of() if isinstance(term, Expect) and len(term.over) == 1), mean.over
    )
    return len(mean.over) == 1 and first != mean.over and search.apply(laws.renamed, mean, *mean.over, *first)


def polynomial_in(search: Search, mean: Expect) -> tuple[Symbol, ...]:
    """The integrated symbols in which the body is a polynomial."""
    algebra, form = search.algebra, search.theory.form(mean.body)
    letters = [algebra.letters[letter] for letter in search.letters_in(mean.body)]
    hidden = {x for letter in letters if not isinstance(letter.term, Symbol) for x in letter.randoms}
    below = [g for scalar in form.terms.values() for g in scalar.denominator.generators]
    hidden.update(x for g in below for x in algebra.randoms(algebra.atoms[g].diagram))
    return tuple(x for x in mean.over if x not in hidden)


def is_square(body: Term) -> bool:
    factors = written_factors(body.arg if isinstance(body, n.Apply) and body.function == "tr" else body)[1]
    half = len(factors) // 2
    return isinstance(unfolded(body), n.Pow) or (half > 0 and factors[:half] == transposed(factors[-half:]))


# Linearity


def pull_out(search: Search, mean: Expect) -> bool:
    """Take the mean of each monomial on its own, with as much as possible outside."""
    value = spread(search, mean)
    return value is not None and search.apply(expectation.linearity, mean, value)


def spread(search: Search, mean: Expect) -> Term | None:
    algebra, reader = search.algebra, search.reader

    def varies(generator: int) -> bool:
        return bool(algebra.randoms(algebra.atoms[generator].diagram) & set(mean.over))

    parts = []
    scalar_body = mean.is_scalar
    monomials = [(search.value(mean.body), (), ())] if scalar_body else search.monomials(mean.body)
    for coefficient, entries, factors in monomials:
        below = [(f, k) for f, k in factorised(coefficient.denominator)[1] if any(map(varies, f.generators))]
        divisor = Scalar.number(1)
        for factor, exponent in below:
            divisor *= factor**exponent
        for monomial, fixed in collected(coefficient * divisor, varies).items():
            word, rest = _open_word(search, monomial, mean) if scalar_body else (None, monomial)
            inside = [reader.scalar(Scalar.polynomial([(rest, 1)]) * divisor.inverse()), *entries]
            ways = _framed(search, mean, inside, word or Word(factors, False))
            part = next((way for way in ways if way is not None), None)
            if part is None:
                return None
            parts.append(times(reader.scalar(fixed), [part]))
    return signed_sum(parts, mean.shape)


def _open_word(search: Search, monomial: Monomial, mean: Expect) -> tuple[Word | None, Monomial]:
    """The factors of a random monomial that have constants in them, as one word if they make one, and the rest."""
    words = {g: word for g, _ in monomial if (word := search.reader.word(g)) is not None}
    framed = {g: word for g, word in words.items() if not all(set(f.randoms) & set(mean.over) for f in word.factors)}
    chosen = [framed[g] for g, exponent in monomial if g in framed for _ in range(exponent)]
    rest = tuple(power for power in monomial if power[0] not in framed)
    if len(chosen) == 1:
        return chosen[0], rest
    if len(chosen) == 2 and not any(word.cyclic for word in chosen):
        # (a'g)(b'g) is a'gg'b.
        a, b = (word.factors if word.factors[-1].randoms else transposed(word.factors) for word in chosen)
        return Word((*a, *transposed(b)), False), rest
    return (words[monomial[0][0]], ()) if len(monomial) == 1 == monomial[0][1] and words else (None, monomial)


def _framed(search: Search, mean: Expect, scalars: list[Term], word: Word) -> Iterator[Term | None]:
    """The mean of a monomial as a word around the mean of its core, for cores that are ever wider."""

    def varies(term: Term) -> bool:
        return bool(set(term.randoms) & set(mean.over))

    def averaged(body: Term) -> Term | None:
        if not varies(body):
            return body
        core = Expect(body, tuple(x for x in mean.over if x in body.randoms))
        return None if search.same(body, mean.body) or not search.shows(exists(core)) else core

    size = word.factors[0].shape[0] if word.factors else mean.shape[0]
    factors = min(
        word.rotations(), key=lambda f: (not varies(f[0]), [k for k, x in enumerate(f) if varies(x)][-1:]) if f else ()
    )
    places = [k for k, factor in enumerate(factors) if varies(factor)]
    weight = times(n.as_term(1), scalars)
    if not places:
        core = averaged(weight)
        yield None if core is None else times(core, [] if mean.is_scalar and not factors else [product(factors, size)])
        return
    start, stop = places[0], places[-1] + 1
    core = averaged(times(weight, [search.reader.product(factors[start:stop])]))
    if core is not None:
        whole = search.reader.product((*factors[:start], core, *factors[stop:]))
        yield tr(whole) if word.cyclic else whole
    whole = product(factors)
    yield averaged(times(weight, [tr(whole) if word.cyclic else whole]))


# Independent parts


def split(search: Search, mean: Expect) -> bool:
    """Where G A is inverted, the part of G that A does not see is independent and enters as a polynomial."""
    if search.memory.get(("split", mean.over[-1])):
        return False
    for call in calls(search.terms_of(search.letters_in(mean.body)), "inv"):
        for g, turned, a in gaussian_grams(search, call.arg, mean):
            if a.is_square or a.randoms:
                continue
            projector, twin = a @ inv(a.T @ a) @ a.T, fresh(g)
            with suppress(*DEAD_END):
                seen = substitute(mean.body, {g: projector @ g if turned else g @ projector})
                if search.shows(Eq(seen, seen)) and not search.same(seen, mean.body):
                    search.memory["split", twin] = True
                    return search.apply(laws.gaussian_split, mean, g, twin, projector, turned)
    return False


# Symmetries


def _isotropic(search: Search, mean: Expect) -> bool:
    fixed = [x for x in mean.free if not (isinstance(x, Symbol) and x.is_scalar)]
    if fixed or not mean.is_square or mean.is_scalar:
        return False
    sides = [(x, left) for x in mean.over for left in (True, False) if x.shape[not left] == mean.shape[0]]
    return any(search.apply(laws.isotropy, mean, x, left) for x, left in sides)


def explain(search: Search, mean: Expect) -> None:
    """Use the symmetries of the law: a change of sign, the reflection of each coordinate, and those hinted."""
    if mean.indices or ("moved", mean.over) in search.memory:
        return
    search.memory["moved", mean.over] = True
    try:
        for x in mean.over:
            for left, right in _symmetries(search, mean, x):
                for fact in search.conclude(laws.invariance, mean, x, left, right):
                    for index in fact.indices:
                        (fact,) = search.conclude(structure.summed, fact, index) or (fact,)
                    rewriting.adopt(search, fact)
    finally:
        search.memory.pop(("moved", mean.over), None)


def _symmetries(search: Search, mean: Expect, x: Symbol) -> Iterator[tuple[Term, Term]]:
    rows, columns = (n.Eye(size) for size in x.shape)
    inside = [
        part.arg
        for part in calls(list(walk(mean.body)), "inv", "pinv", "sqrt", "exp", "log", "det")
        if x in part.randoms
    ]
    inside += [
        part.denominator for part in walk(mean.body) if isinstance(part, n.Div) and x in part.denominator.randoms
    ]
    maps: list[tuple[Term, Term]] = [(-rows, columns)]
    if mean.is_square and not mean.is_scalar:
        axis = n.Unit(spare_index(mean.shape[0], mean), mean.shape[0])
        reflection = n.Eye(mean.shape[0]) - 2 * axis @ axis.T
        maps += [(reflection, columns)] if x.shape[0] == mean.shape[0] else []
        maps += [(rows, reflection)] if x.shape[1] == mean.shape[0] else []
    for left, right in maps:
        unchanged = False
        with suppress(*DEAD_END), search.trying(QUICK):
            unchanged = all(search.same(part, substitute(part, {x: left @ x @ right})) for part in inside)
        if unchanged:
            yield left, right
    for hint in search.hints:
        if isinstance(hint, Symmetry) and hint.symbol == x:
            scalars, factors = written_factors(hint.image)
            if x in factors:
                k = factors.index(x)
                yield product(scalars) * product(factors[:k], x.shape[0]), product(factors[k + 1 :], x.shape[1])
