"""The ways to read one normal form as a term, and the choice among them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.kernel.budget import Exhausted
from rpsym.kernel.normal.pointwise import flatten
from rpsym.search.closed_form.author import Author, cost
from rpsym.search.closed_form.skeleton import OPERATORS, is_atom, is_closed, roughness, with_arguments_read
from rpsym.search.matrices import blocks
from rpsym.search.notation.from_forms import new_index
from rpsym.search.notation.polynomials import length, signed_sum, times
from rpsym.search.notation.words import Factors, between, product, total
from rpsym.search.scalars import sums
from rpsym.search.state import DEAD_END, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.analysis import block
from rpsym.terms.build import Eq, inv
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Defined, Term
from rpsym.terms.traversal import unfolded, walk

_LONGEST_OPENED = 200  # monomials
_MOST_GAIN = 1.5  # by which rewriting is expected to shorten one reading more than another
_LEAST_GAIN = 1.25  # that is worth undoing such an arrangement
_CHECK = 30_000  # work allowed to see that a rewritten term has the normal form of the given one


def adopt_names(search: Search, names: Sequence[Defined]) -> None:
    """Fold a name back in wherever its product or scalar turns up."""
    reader, found = search.reader, dict[tuple[Term, ...], Term]()
    kept, reader.names = reader.names, {}
    reader.forget()
    for name in sorted(names, key=lambda name: name.is_scalar):
        if name.is_scalar:
            # A scalar is looked up as it reads with the names of matrices in it.
            reader.names = {word: each for word, each in (found | kept).items() if not each.is_scalar}
            reader.forget()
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


def plainest(search: Search, term: Term) -> Term:
    """The shortest reading, with nothing put back."""
    return _starts(search, term)[0]


def shortest(
    search: Search, term: Term, wanted: Sequence[Defined] = (), collect: Term | None = None, avoid: Term | None = None
) -> Term:
    """As an author would write it. It is not the term to `avoid`, by default the given one, if there is another way."""
    avoid = term if avoid is None else avoid
    rows, columns = (blocks.parts_of(search, size) for size in term.shape)
    if rows[1:] + columns[1:] and any(isinstance(x, Selector | n.Unit) for x in walk(search.tidied(term))):
        pieces = [[shortest(search, down.T @ term @ across, wanted, collect) for across in columns] for down in rows]
        if not any(isinstance(x, Selector) for row in pieces for x in walk(*row)):
            return block(pieces)
    starts = _starts(search, term)
    plain = min((*starts, search.tidied(term)), key=_spells_out_a_product)
    with suppress(Exhausted, RecursionError):
        author = Author(search, wanted)
        starts += [*_unreduced(search, author, term), *[term] * (term != avoid and is_closed(term))]
        best = sorted(dict.fromkeys(map(author.polished, starts)), key=author.awkwardness)
        # A closed term that stands for another was arranged on purpose, as a transient and a limit are.
        if (
            term != avoid
            and is_closed(term)
            and not wanted
            and cost(term) <= _LEAST_GAIN * cost(author.merged(best[0]))
        ):
            best.insert(0, term)
        found = next((x for way in best if (x := _finished(search, author, way, term, collect)) is not None), None)
        if found is None or str(found) == str(avoid):
            found = _finished(search, author, plain, term, collect)
        return plain if found is None else found
    return plain


def _spells_out_a_product(term: Term) -> bool:
    """As Sum((x[i] - y[i])**2, i) does."""
    sums = (part for part in walk(term) if isinstance(part, n.Sum) and not is_atom(part))
    return any(isinstance(part, n.Add) for part in walk(*sums))


def _finished(search: Search, author: Author, way: Term, term: Term, collect: Term | None) -> Term | None:
    with suppress(*DEAD_END):
        way = way if collect is None else author.collected(way, collect)
    ways = dict.fromkeys((author.oriented(author.merged(way)), author.merged(way), way))
    return next((each for each in ways if _is_equal(search, each, term)), None)


def _is_equal(search: Search, way: Term, term: Term) -> bool:
    """That includes that all its parts exist."""
    with search.algebra.budget.at_most(_CHECK), suppress(*DEAD_END):
        return search.same(way, term) or search.shows(Eq(way, term))
    return False


def _starts(search: Search, term: Term) -> list[Term]:
    """The readings that are worth rewriting, shortest first."""
    ways = sorted(dict.fromkeys(with_arguments_read(search, way) for way in _readings(search, term)), key=roughness)
    longest = _MOST_GAIN * length(min(ways, key=_spells_out_a_product))
    return [way for way in ways if length(way) <= longest]


def _readings(search: Search, term: Term) -> Iterator[Term]:
    """Term by term, or with the sums or the weights over one index together if that is shorter."""
    if term.is_scalar:
        yield (apart := search.reader.scalar(value := search.value(term)))
        for index, summand, rest, _ in sums.openings(search, value) if len(value) <= _LONGEST_OPENED else ():
            parts = [search.reader.scalar(rest.over(value))] if rest else []
            whole = n.Sum(search.reader.scalar(flatten(search.algebra, summand).over(value)), index)
            yield from [signed_sum([whole, *parts])] if length(signed_sum([whole, *parts])) < length(apart) else ()
    else:
        apart, together = search.tidied(term), _with_weights_together(search, term)
        yield together if length(together) < length(apart) else apart
        # Weights that are longer together may still fold into less, as 1 - 1 / (1 + exp(z)) does.
        yield from [together] if any(isinstance(x, Term) and _is_weight(x) for x in walk(together)) else ()
    # The normal form would multiply out inv(A) @ b.
    if isinstance(point := unfolded(term), n.Minimum) and point.arg and point in search.theory.unfolded:
        yield search.theory.unfolded[point]


def _unreduced(search: Search, author: Author, term: Term) -> Iterator[Term]:
    """A mean worked out with no equation applied, so that R X'X R does not become R - lam R^2."""
    operators = [part for part in walk(term) if isinstance(part, OPERATORS)]
    if search.algebra.rewrites and operators and all(isinstance(part, n.Expect | n.Variance) for part in operators):
        skeleton = author.skeleton(lambda part: isinstance(part, n.Expect | n.Variance) or _is_random_name(part))
        with skeleton.algebra.budget.at_most(_CHECK // 10), suppress(*DEAD_END):
            found = skeleton.tidied(term)
            return iter([found] * is_closed(found))
    return iter(())


def _is_random_name(term: Term) -> bool:
    return isinstance(term, Defined) and (bool(term.randoms) or not is_closed(term))


def _with_weights_together(search: Search, term: Term) -> Term:
    """X' diag(a) X - X' diag(b) X as X' diag(a - b) X.

    The normal form has a and b in partial fractions, which may cancel to the last digit in floating point.
    """
    reader, parts = search.reader, []
    left = [(times(reader.scalar(m.coefficient), m.entries), m.factors) for m in search.monomials(term)]
    while frame := next(filter(None, (_frame(word) for _, word in left)), None):
        before, after = frame
        middles = {k: middle for k, (_, word) in enumerate(left) if (middle := _middle(word, *frame)) is not None}
        size = before[-1].shape[1] if before else term.shape[0]
        i = new_index(size, term.indices)
        is_column = (after[0].shape[0] if after else term.shape[1]) == 1
        inside = total([left[k][0] * product(middle, size) for k, middle in middles.items()])
        weights = n.Entries(reader.scalar(search.value(inside[i] if is_column else inside[i, i])), (i,))
        parts.append(reader.product((*before, weights if is_column else n.Apply("diag", weights), *after)))
        left = [part for k, part in enumerate(left) if k not in middles]
    return signed_sum([*parts, *(times(c, [reader.product(word, term.shape[0])]) for c, word in left)], term.shape)


def _is_weight(factor: Term) -> bool:
    """Whether it is a column or a diagonal whose entries are no polynomials."""
    inside = factor.arg if calls([factor], "diag") and isinstance(factor, n.Apply) else factor
    return isinstance(inside, n.Entries) and inside.shape[1] == 1 and is_atom(n.Sum(inside.body, inside.over[0]))


def _frame(word: Factors) -> tuple[Factors, Factors] | None:
    """What stands before the first weights of a word, and after the column or the diagonal that they are part of."""
    for start in (k for k, factor in enumerate(word) if _is_weight(factor)):
        column = (k + 1 for k in range(start, len(word)) if word[k].shape[1] == 1)
        diagonal = (k for k in range(start, len(word)) if not calls(word[k : k + 1], "diag"))
        return word[:start], word[next(column, None) or next(diagonal, len(word)) :]
    return None


def _middle(word: Factors, before: Factors, after: Factors) -> Factors | None:
    middle = between(word, before, after)
    return None if middle and len(calls(middle, "diag")) < len(middle) and middle[-1].shape[1] != 1 else middle
