"""Turn equations into rewrites, and complete them by their overlaps, as for a noncommutative Groebner basis."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress

from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.normal.normalise import radicand
from rpsym.search.notation.polynomials import powers_of
from rpsym.search.state import DEAD_END, SOLVER, Oriented, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Relation
from rpsym.terms.probability import Conditional
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import unfolded

ROOTS = ("sqrt", "abs", "norm")
_LONGEST_OVERLAP = 9
_COMPLETION_WORK = 12_000


def adopt(search: Search, relation: Relation) -> None:
    """Use a known equation in normal forms from now on."""
    equation = search.theory.equation(relation)
    defines = isinstance(relation, n.Compare) and search.has_unknowns and _is_definable(search, relation.lhs)
    orient(search, equation, search.algebra.diagrams_in(search.theory.form(relation.lhs)) if defines else ())  # type: ignore[attr-defined]


def adopt_laws(search: Search, equations: Sequence[Relation]) -> None:
    """Adopt equations whose overlaps need no completing. Each is solved for its left side."""
    for relation in equations:
        count = len(search.oriented)
        left = search.theory.form(relation.fields[1])
        orient(
            search,
            search.theory.equation(relation),
            [max(search.algebra.diagrams_in(left), key=lambda d: _heaviness(search, d))] if left else [],
        )
        del search.oriented[count:]


def _is_definable(search: Search, side: n.Term) -> bool:
    """Whether an equation with this left side is meant to say what that is, as a recurrence is."""
    side = unfolded(side)
    counts = isinstance(side, n.Symbol) and side in search.met
    return counts or isinstance(side, Value | Range | Conditional | n.Expect | n.Pow | n.Sum)


def refresh(search: Search) -> None:
    """Normalise everything afresh. A term may then get another letter, so the equations are adopted again."""
    search.owes_refresh = search.is_orienting
    if search.owes_refresh:
        return
    search.is_outdated = False
    search.theory.reconsider()
    for fact in (*search.matrix_facts, *search.scalar_facts):
        if isinstance(fact, n.Compare) and fact.op == "=":
            with suppress(*DEAD_END):
                adopt(search, fact)


def orient(search: Search, equation: int, left: Sequence[Diagram] = ()) -> None:
    """The equation is solved for the heaviest of the diagrams on the `left`, if it can be."""
    form = search.theory.equations[equation]
    if not form:
        return
    with search.trying(SOLVER), _orienting(search):
        if not form.ports:
            _eliminate(search, equation, left)
            return
        defined = [diagram for diagram in form.terms if diagram.edges and diagram in left]
        defined = defined or [diagram for diagram in form.terms if _defines(search, form, diagram)]
        pattern = max(defined or form.terms, key=lambda diagram: _heaviness(search, diagram))
        pivot = search.reader.scalar(form.terms[pattern])
        if search.theory.rewrite(equation, pattern, pivot):
            search.oriented.append(Oriented(equation, pattern))
        elif pattern.edges and form.terms[pattern].constant is None:
            search.split_on(pivot)


@contextmanager
def _orienting(search: Search) -> Iterator[None]:
    """A refresh waits until the equation is in use. From within the proof about its pivot, it would outdate it."""
    outer, search.is_orienting = search.is_orienting, True
    try:
        yield
    finally:
        search.is_orienting = outer
    if search.owes_refresh:
        refresh(search)


def _weight(search: Search, letter: int) -> int:
    """Eigenvectors and roots of matrices are light, so that S becomes V L V' or R R.

    The root of a scalar is heavy, so that its square becomes its radicand.
    """
    match None if letter < 0 else search.algebra.letters[letter].term:
        case n.Apply("eigenvalues" | "eigenvectors" | "spectrum" | "eigenbasis" | "sqrtm"):
            return 1
        case n.Apply("sqrt" | "abs" | "norm") | n.Expect() | n.Pow() as term:
            return 4 * term.node_count
        case Range() | Conditional() as term:
            return 1000 + term.node_count
    return 4


def _heaviness(search: Search, diagram: Diagram) -> tuple[object, ...]:
    letters = sorted((letter for letter, _ in diagram.edges), reverse=True)
    return sum(_weight(search, letter) for letter in letters), letters, len(diagram.dims), diagram


def _defines(search: Search, form: Form, diagram: Diagram) -> bool:
    """Whether the equation gives a symbol in terms of other things. Eliminating it leaves nothing to complete."""
    if len(diagram.edges) != 1 or diagram.edges[0][0] < 0 or form.terms[diagram].constant is None:
        return False
    letter, ends = diagram.edges[0]
    symbol = search.algebra.letters[letter].term
    if not isinstance(symbol, n.Symbol) or symbol.law or sorted(ends) != sorted(diagram.ports):
        return False
    others = [edge[0] for other in search.algebra.diagrams_in(form) if other != diagram for edge in other.edges]
    letters = [search.algebra.letters[other] for other in others if other >= 0]
    return all(other.term is not None and symbol not in other.term.free for other in letters)


def _eliminate(search: Search, equation: int, left: Sequence[Diagram]) -> None:
    """Solve a scalar equation for a symbol that it defines, or else for its most complicated quantity."""
    theory, reader = search.theory, search.reader
    value = theory.equations[equation].scalar.numerator
    terms = {g: reader.generator(g) for g in value.generators}

    def preference(g: int) -> tuple[int, object, int]:
        term = terms[g]
        if search.algebra.atoms[g].diagram in left:
            return 3, _heaviness(search, search.algebra.atoms[g].diagram), g
        if not isinstance(term, n.Symbol):
            return 1, _heaviness(search, search.algebra.atoms[g].diagram), g
        elsewhere = any(term in other.free for h, other in terms.items() if h != g)
        return 0 if elsewhere or "dimension" in term.flags else 2, 0, g

    # Ranks are left to arithmetic, which needs to see them.
    ranks = [g for g, term in terms.items() if calls([term], "rank")]
    for g in sorted(terms, key=preference, reverse=True):
        if ranks and (g in ranks or isinstance(terms[g], n.Symbol)):
            continue
        powers = powers_of(value, g)
        exponent = max(powers)
        if set(powers) - {0, exponent} or exponent > 2 or (preference(g)[0] == 0 < max(map(preference, terms))[0]):
            continue
        slope = reader.scalar(powers[exponent])
        square = None
        if exponent == 1 and (roots := calls([terms[g]], *ROOTS)) and powers[1].constant is not None:
            # Once the root is gone, nothing would say what its square is.
            square = Eq(radicand(roots[0]), (reader.scalar(powers.get(0, value - value)) / slope) ** 2)
            square = square if search.shows(square) else None
        if theory.eliminate(equation, search.algebra.atoms[g].diagram, exponent, slope):
            search.eliminated.extend([g] if exponent == 1 else [])
            if square is not None:
                adopt(search, square)
            return


def complete(search: Search, goal: Relation) -> bool:
    """Add the consequences of overlapping rewrites, shortest first, until the goal holds."""
    with search.algebra.budget.at_most(_COMPLETION_WORK):
        while True:
            fresh = [pair for pair in _overlaps(search) if pair not in search.overlaps_done]
            if not fresh:
                return False
            count = len(search.oriented), len(search.algebra.values)
            shortest = min(len(overlap.edges) for overlap, _ in fresh)
            for pair in fresh:
                if len(pair[0].edges) == shortest and pair not in search.overlaps_done:
                    search.overlaps_done.add(pair)
                    _resolve(search, *pair)
            if count != (len(search.oriented), len(search.algebra.values)) and search.theory.holds(goal):
                return True
    return False


def _overlaps(search: Search) -> Iterator[tuple[Diagram, Oriented]]:
    plain = [rule for rule in search.oriented if all(min((e, *ends)) >= 0 for e, ends in rule.pattern.edges)]
    for k, later in enumerate(plain):
        for earlier in plain[: k + 1]:
            key = "overlaps", earlier.pattern, later.pattern
            if key not in search.memory:
                search.algebra.budget.spend(2 + len(later.pattern.edges))
                found = list(_superpositions(earlier.pattern, later.pattern, search.algebra.symmetric))
                found += [trace for rule in (earlier, later) if (trace := _trace(rule.pattern)) is not None]
                short = (diagram for diagram in found if len(diagram.edges) <= _LONGEST_OVERLAP)
                search.memory[key] = list(dict.fromkeys(diagrams.canonical(d, search.algebra.symmetric) for d in short))
            yield from ((overlap, rule) for overlap in search.memory[key] for rule in (earlier, later))


def _trace(pattern: Diagram) -> Diagram | None:
    if len(set(pattern.ports)) != 2 or len({pattern.dims[v] for v in pattern.ports}) != 1:
        return None
    return diagrams.glue([(pattern, [0] * len(pattern.ports))], [])


def _resolve(search: Search, overlap: Diagram, rule: Oriented) -> None:
    """Apply one rule in every way to the overlap, and compare with how the overlap reduces."""
    for edges, image in list(diagrams.matches(rule.pattern, overlap, search.algebra.symmetric)):
        inner = {end for vertex, end in image.items() if vertex not in rule.pattern.ports}
        kept = [v for v in range(len(overlap.dims)) if v not in inner]
        rest = (edge for k, edge in enumerate(overlap.edges) if k not in edges)
        context = diagrams.restricted(overlap.dims, kept, overlap.ports, rest)
        at = [kept.index(image[vertex]) for vertex in rule.pattern.ports]
        orient(search, search.theory.multiple(rule.equation, context, at))


def _superpositions(a: Diagram, b: Diagram, symmetric: Container[int]) -> Iterator[Diagram]:
    """The smallest diagrams in which both patterns match and share an edge."""

    def joined(pairs: dict[int, int], image: dict[int, int], mine: int, theirs: int) -> Iterator[Diagram]:
        (letter, ends), (other, targets) = b.edges[mine], a.edges[theirs]
        if letter == other and mine not in pairs and theirs not in pairs.values():
            for way in dict.fromkeys((targets, targets[::-1]) if letter in symmetric else (targets,)):
                wider = dict(image)
                if all(wider.setdefault(v, end) == end for v, end in zip(ends, way, strict=True)):
                    yield from extended({**pairs, mine: theirs}, wider)

    def extended(pairs: dict[int, int], image: dict[int, int]) -> Iterator[Diagram]:
        # A summed vertex of one pattern can meet no edge that is only in the other.
        inner = {end for vertex, end in image.items() if vertex not in b.ports}
        for mine, (_, ends) in enumerate(b.edges):
            if mine not in pairs and any(v in image and image[v] not in a.ports for v in ends):
                for theirs in range(len(a.edges)):
                    yield from joined(pairs, image, mine, theirs)
                return
        for theirs, (_, ends) in enumerate(a.edges):
            if theirs not in pairs.values() and inner & set(ends):
                for mine in range(len(b.edges)):
                    yield from joined(pairs, image, mine, theirs)
                return
        new = [v for v in range(len(b.dims)) if v not in image]
        place = {**image, **{v: len(a.dims) + k for k, v in enumerate(new)}}
        edges = [(e, tuple(place[v] for v in ends)) for k, (e, ends) in enumerate(b.edges) if k not in pairs]
        ports = [*(v for v in a.ports if v not in inner), *(place[v] for v in b.ports if v in new)]
        yield Diagram((*a.dims, *(b.dims[v] for v in new)), tuple(dict.fromkeys(ports)), (*a.edges, *edges))

    for mine in range(len(b.edges)):
        for theirs in range(len(a.edges)):
            yield from joined({}, {}, mine, theirs)
