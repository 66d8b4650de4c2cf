"""Gather the scalar facts that bear on a goal: hypotheses at its indices, and what each of its atoms satisfies."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rpsym.kernel.conditions import inner, promises
from rpsym.kernel.rules import functions, matrices, order, structure
from rpsym.library import lemmas
from rpsym.search.matrices import definite, ranks
from rpsym.search.notation.from_forms import new_index
from rpsym.search.notation.words import Word, product
from rpsym.search.scalars import sums
from rpsym.search.spectra import functions as spectral
from rpsym.search.state import DEAD_END, QUICK, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import psd
from rpsym.terms.nodes import Compare, Relation, Term

_MOST_FACTS = 90
_MOST_INSTANCES = 16


def generators_of(search: Search, facts: Iterable[Relation]) -> list[int]:
    """Those of the relations, and those under the roots among them."""
    found = list(dict.fromkeys(g for fact in facts for g in search.theory.constraint(fact).value.generators))
    for g in found:
        if g in search.algebra.squares:
            found.extend(h for h in search.algebra.refreshed(search.algebra.squares[g]).generators if h not in found)
    return found


def usable(search: Search, facts: Iterable[Relation]) -> list[Relation]:
    """Those that have a normal form and say something."""
    kept = []
    for fact in dict.fromkeys(facts):
        with suppress(*DEAD_END):
            constraint = search.theory.constraint(fact)
            if constraint.value or 0 not in constraint.signs:
                kept.append(fact)
    return kept


def nearby(search: Search, goal: Relation, strict: bool = False) -> list[Relation]:
    """The facts about the goal's own generators."""
    wanted = generators_of(search, [goal])
    stated = [*_of_ranks(search, wanted), *_hypotheses(search, wanted)]
    hypotheses = [h for h in stated if set(generators_of(search, [h])) <= set(wanted)]
    return usable(search, [*hypotheses, *(fact for g in wanted for fact in about(search, g, strict))])


def connected(search: Search, starts: list[Relation], strict: bool, deep: bool = True) -> list[Relation]:
    """The facts that can be reached from some relations through shared generators.

    Unless `deep`, the generators that are met on the way bring only their hypotheses.
    """
    wanted = generators_of(search, starts)
    hypotheses = _hypotheses(search, wanted)
    found = usable(search, (fact for g in search.eliminated for fact in about(search, g, strict)))
    hypotheses, found, done = [*hypotheses, *found], [], 0
    while len(found) < _MOST_FACTS:
        new = wanted[done:] if deep or not done else []
        found += usable(search, (fact for g in new for fact in about(search, g, strict)))
        done = len(wanted)
        stated = [*_of_ranks(search, wanted), *hypotheses]
        found += [h for h in stated if h not in found and _touches(search, h, wanted)]
        wanted += [g for g in generators_of(search, found) if g not in wanted]
        if done == len(wanted):
            break
    return list(dict.fromkeys(found))


def _touches(search: Search, fact: Relation, wanted: list[int]) -> bool:
    """A fact about no generator at all may be a contradiction, which closes a case."""
    own = generators_of(search, [fact])
    return not own or any(g in wanted for g in own)


def _of_ranks(search: Search, wanted: list[int]) -> list[Relation]:
    """A matrix of positive rank is not zero. That takes a proof, so it waits until the squared norm is wanted."""
    for matrix in ranks.stated(search):
        if ("nonzero", matrix) not in search.memory:
            with search.trying(SOLVER), suppress(*DEAD_END):
                if _touches(search, inner(matrix, matrix) > 0, wanted):
                    search.memory["nonzero", matrix] = []
                    search.memory["nonzero", matrix] = search.conclude(lemmas.nonzero_by_rank, matrix)
    return usable(
        search, (fact for matrix in ranks.stated(search) for fact in search.memory.get(("nonzero", matrix), ()))
    )


def _traces(search: Search) -> list[Relation]:
    """From m I <= H <= L I it follows that m <= L."""
    orders = [fact.rhs - fact.lhs for fact in search.matrix_facts if isinstance(fact, Compare) and fact.op == "loewner"]
    key = "traces", len(orders)
    if key not in search.memory:
        search.memory[key] = []
        found = (search.conclude(order.quadratic_form, n.Eye(gap.shape[0]), gap, False, effort=QUICK) for gap in orders)
        search.memory[key] = [fact for facts in found for fact in facts] if len(orders) > 1 else []
    return list(search.memory[key])


def _hypotheses(search: Search, wanted: list[int]) -> list[Relation]:
    atoms = [search.algebra.atoms[g] for g in wanted]
    places: list[int | n.Index] = [search.algebra.indices[label - 2] for atom in atoms for label, _ in atom.ports]
    places += [-end for atom in atoms for _, ends in atom.diagram.edges for end in ends if end < 0]
    letters = {letter for atom in atoms for letter, _ in atom.diagram.edges}
    found = [*ranks.of_hypotheses(search), *_traces(search)]
    for fact in list(search.scalar_facts):
        if not fact.indices:
            found.append(fact)
            continue
        choices = [
            [p for p in dict.fromkeys(places) if isinstance(p, int) or p.dim == i.dim] or [i] for i in fact.indices
        ]
        for choice in itertools.islice(itertools.product(*choices), _MOST_INSTANCES):
            key = "instance", fact, choice
            if key not in search.memory:
                positions = dict(zip(fact.indices, choice, strict=True))
                search.memory[key] = search.conclude(structure.instance, fact, positions, effort=QUICK)
            found += search.memory[key]
        if (
            isinstance(fact, Compare)
            and len(fact.indices) == 1
            and letters & set(search.letters_in(fact.lhs - fact.rhs))
        ):
            if ("summed", fact) not in search.memory:
                search.memory["summed", fact] = search.conclude(structure.summed, fact, fact.indices[0])
            found += search.memory["summed", fact]
    return usable(search, found)


def about(search: Search, generator: int, strict: bool) -> list[Relation]:
    """What one generator satisfies. Showing it positive, and not only nonnegative, is left until that is needed."""
    key = "about", generator, strict
    if key not in search.memory:
        search.memory[key] = about(search, generator, False) if strict else []
        with search.trying(SOLVER), suppress(*DEAD_END):
            search.memory[key] = [*search.memory[key], *_about(search, generator, strict)]
    found: list[Relation] = search.memory[key]
    return found


def _about(search: Search, generator: int, strict: bool) -> Iterator[Relation]:
    diagram = search.algebra.atoms[generator].diagram
    if not diagram.edges:
        # A dimension may have come out of a sum, and not be written anywhere.
        if not diagram.ports and isinstance(size := search.reader.generator(generator), n.Symbol):
            search.theory.introduce(size)
            yield from promises(size)
        return
    if _changes_sign(search, generator):
        return
    term, word = search.reader.generator(generator), search.reader.word(generator)
    term = term.body if isinstance(term, n.Defined) else term
    signs = [*_sign_of_word(search, word, strict)] if word else []
    yield from signs
    if not signs and (dim := sums.busiest_range(search, generator)) is not None:
        i = new_index(dim, term.indices)
        summand = search.reader.term(sums.summand_of(search, generator, i), n.SCALAR)
        yield from search.conclude(structure.summed, _positive(summand, strict), i, effort=SOLVER if strict else QUICK)
    if word and not word.cyclic and len(diagram.edges) == 1:
        yield from _diagonal_entries(search, generator, word, strict)
    if word is None:
        yield from _of_function(search, term, strict)


def _changes_sign(search: Search, generator: int) -> bool:
    """Whether it is odd in a symbol of which nothing is assumed."""
    counts = Counter(letter for letter, _ in search.algebra.atoms[generator].diagram.edges if letter >= 0)
    terms = [search.algebra.letters[letter].term for letter in counts]
    if any(term is None for term in terms):
        return False
    around = [*search.theory.assumed, *(term for term in terms if term is not None and not isinstance(term, n.Symbol))]
    odd = (x for x, count in zip(terms, counts.values(), strict=True) if count % 2 and isinstance(x, n.Symbol))
    return any(not (x.flags or x.law or any(x in each.free_set for each in around)) for x in odd)


def _positive(term: Term, strict: bool) -> Relation:
    return term > 0 if strict else term >= 0


def _sign_of_word(search: Search, word: Word, strict: bool) -> Iterator[Relation]:
    """B'WB and tr(W1 W2) are nonnegative for semidefinite weights."""
    for factors in word.rotations():
        if (halves := search.halves(factors)) is not None:
            b, weight = product(halves[0], factors[0].shape[0]), halves[1]
            if strict and weight is None:
                found = ranks.nonzero(search, b)
            else:
                found = search.conclude(
                    order.quadratic_form, b, n.Eye(b.shape[0]) if weight is None else weight, strict
                )
            if found:
                yield from found
                return
        for k in range(1, len(factors) if word.cyclic and not strict else 0):
            if search.halves(factors[:k]) and search.halves(factors[k:]):
                yield from search.conclude(order.trace_of_product, product(factors[:k]), product(factors[k:]))


def _diagonal_entries(search: Search, generator: int, word: Word, strict: bool) -> Iterator[Relation]:
    """An entry may be that of a diagonal matrix, or an eigenvalue, of which something is known."""
    first, matrix = word.factors[0], word.factors[1]
    if not isinstance(first, n.Transpose):
        return
    at: Term = first.arg
    known = definite.known(search)
    if isinstance(matrix, n.Apply) and matrix.function == "eigenvalues":
        at = n.Apply("eigenvectors", matrix.arg) @ at
        known = [*known, matrix.arg]
    for other in known:
        if other.shape[0] == at.shape[0] and generator in search.value(at.T @ other @ at).generators:
            yield from search.conclude(order.quadratic_form, at, other, strict)


def _of_function(search: Search, term: Term, strict: bool) -> Iterator[Relation]:
    match term:
        case n.Apply("sqrt" | "abs" | "norm") if not strict:
            yield from search.conclude(functions.root_equations, term)[1:]
        case n.Apply("sqrt" | "abs" | "norm") if search.shows(term**2 > 0):
            yield from [term > 0] if search.theory.arithmetic(term > 0, [term >= 0, term**2 > 0], 500) else []
        case n.Apply("exp", arg) if not strict:
            yield from search.conclude(functions.exp_positive, arg)
        case n.Pi() if not strict:
            yield from search.conclude(functions.pi_bounds, term)
        case n.Apply("eigmax" | "eigmin" | "spectral" | "nuclear"):
            yield from spectral.facts(search, term, strict)
        case n.Apply("rank", arg) if not strict:
            yield from ranks.facts(search, arg)
        case n.Apply("det", arg):
            if search.shows(psd(arg)):
                yield from search.conclude(order.determinant_sign, arg, strict)
            if strict:
                nonzero = search.conclude(matrices.determinant_nonzero, arg)
                yield from nonzero or search.conclude(matrices.determinant_and_rank, arg)
        case n.Pow(base, exponent):
            if not strict:
                yield from search.conclude(functions.power_of_nonnegative, term)[1:]
            elif n.is_integer(exponent):
                yield from search.conclude(functions.power_nonzero, term) if base.is_scalar else []
