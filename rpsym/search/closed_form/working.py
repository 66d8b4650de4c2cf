"""Work a term out, and say what stops that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from rpsym.kernel.budget import Budget, Exhausted
from rpsym.kernel.conditions import conditions
from rpsym.kernel.replay import Rejected, replay
from rpsym.records.closed_forms import Request, Working
from rpsym.records.document import Advice
from rpsym.search import calculus
from rpsym.search.closed_form.author import names_in
from rpsym.search.closed_form.obstacles import away_from_kinks, left_in, no_closed_form, obstacle, shown, unsettled
from rpsym.search.closed_form.readings import adopt_names, plainest, shortest
from rpsym.search.closed_form.recurrences import recurrences_in, stepped_back, unrolled
from rpsym.search.closed_form.skeleton import OPERATORS, is_closed
from rpsym.search.means import expectations
from rpsym.search.notation.polynomials import length
from rpsym.search.prove import SECONDS, WORK, Lemma, Proof, begin, find_proof, settle_existence
from rpsym.search.state import DEAD_END, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne, exists
from rpsym.terms.nodes import Defined, Relation, Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import map_children, unfolded, walk

_MOST_SPARE = 1_000  # `spare_index` numbers its indices from 0, and a declared one has a random identity
_GIVES_UP = (Exhausted, RecursionError, *DEAD_END)


@dataclass(frozen=True)
class _Problem:
    hypotheses: tuple[Relation, ...]
    budget: Budget
    names: Sequence[Defined] = ()
    wanted: Sequence[Defined] = ()
    hints: Sequence[Advice] = ()
    lemmas: Sequence[Lemma] = ()

    def opened(self, x: Term) -> tuple[Proof, Search]:
        """A theory in which x exists, and has a closed form if the special cases are all that is in the way."""
        proof, search = begin(Eq(x, x), self.hypotheses, self.hints, self.budget)
        search.reader.polished = True
        for lemma in self.lemmas:
            proof.use(*lemma)
        names = [name for name in self.names if name not in (x, getattr(x, "arg", None)) or name in self.wanted]
        adopt_names(search, [name for name in names if not conditions(name)])
        settle_existence(proof, search)
        for condition in (condition for name in self.wanted for condition in conditions(name)):
            if not search.shows(condition, SOLVER):
                proof.grant(condition)
        adopt_names(search, [name for name in names if all(map(proof.theory.knows, conditions(name)))])
        search.theory.form(x)
        general: list[Relation] = [Ne(scalar, 0) for scalar in search.undecided]
        general += [each for part in _outermost(x) if exists(part) in proof.granted for each in away_from_kinks(part)]
        general = [each for each in general if each not in self.hypotheses]
        if general and not is_closed(plainest(search, x)):
            # The formula for the general case usually holds in the special ones too.
            return replace(self, hypotheses=(*self.hypotheses, *general)).opened(x)
        return proof, search

    def blank(self) -> Search:
        """A theory in which no minimiser is known to exist, so that none stands for the formula of its point."""
        search = begin(Eq(0, 0), self.hypotheses, (), Budget(WORK, SECONDS))[1]
        search.reader.polished = True
        return search

    def proves(self, claim: Relation) -> bool:
        found = find_proof(claim, self.hypotheses, Budget(WORK, SECONDS), self.lemmas, self.hints)
        if found.certificate is not None:
            with suppress(Rejected):
                return replay(found.certificate, claim, self.hypotheses, found.lemmas) is not None
        return False


def worked_lines(x: Term, hypotheses: Sequence[Relation], names: Sequence[Defined], budget: Budget) -> list[Term]:
    """A closed form for a proof to go through, in which looks do not matter. It is x itself if none is found."""
    with suppress(*_GIVES_UP):
        return [plainest(_Problem(tuple(hypotheses), budget, names).opened(x)[1], x)]
    return [x]


def derived(
    x: Term,
    hypotheses: Sequence[Relation],
    names: Sequence[Defined],
    hints: Sequence[Advice],
    lemmas: Sequence[Lemma],
    wish: Request,
) -> Working:
    problem = _Problem(tuple(hypotheses), Budget(3 * WORK, 3 * SECONDS), names, wish.in_terms_of, hints, lemmas)
    try:
        lines, failure = _derived(problem, x, wish)
        own = [part for part in walk(x) if isinstance(part, n.Index) and part.identity > _MOST_SPARE]
        return Working([_with_indices(line, own) for line in lines], failure)
    except Exhausted:
        cause = "the search ran past its limit. Derive a part of it first, or state the result with claim()."
    except RecursionError:
        cause = "the equations rewrite into each other without end."
    except DEAD_END as error:
        cause = f"{str(error).removesuffix('.')}."
    outermost = list(_outermost(x))
    return Working([x], no_closed_form(outermost[0] if len(outermost) == 1 else x, x, cause))


def _derived(problem: _Problem, x: Term, wish: Request) -> Working:
    def worked(start: Term) -> tuple[Proof, Search, Term]:
        proof, search = problem.opened(start)
        search.subjects.insert(0, Eq(x, x))
        return proof, search, shortest(search, start, wish.in_terms_of, wish.collect, avoid=x)

    recurrences = recurrences_in(problem.hypotheses)
    proof, search, result = worked(start := stepped_back(x, recurrences))
    if recurrences and result == x and (start := unrolled(search, x, recurrences)) != x:
        proof, search, result = worked(start)
        if not problem.proves(Eq(x, result)):
            cause = f"it seems to be {shown(result)}, but that was not proved. Derive each member first, and pass by=."
            return Working([x], no_closed_form(x, x, cause))
    elif (solved := _at_stationary_point(problem, start, result)) is not None:
        proof, search, result = worked(start := solved)
    if not _is_progress(x, result):
        return Working([x], obstacle(problem.blank(), x, result, proof.granted))
    if missing := _missing(result, wish.in_terms_of):
        if others := [name for name in names_in(result) if name not in wish.in_terms_of]:
            fewer = [name for name in problem.names if name not in others]
            if not (again := _derived(replace(problem, names=fewer), x, wish)).failure and fewer != problem.names:
                return again
        listed = " and ".join(name.name for name in missing)
        return Working([result], f"the closed form {shown(result)} could not be written in terms of {listed}.")
    if not wish.lines:
        return Working([result])
    spread = _replaced(start, lambda mean: expectations.spread(search, mean) if isinstance(mean, n.Expect) else None)
    steps = [x, start, spread, _replaced(spread, lambda part: shortest(search, part, wish.in_terms_of)), result]
    return Working(list(dict.fromkeys(steps))[1:])


def _with_indices(term: Term, own: Sequence[n.Index]) -> Term:
    """With the author's indices for those of the search, so that the result means the same when it is pasted."""
    if isinstance(term, n.Abbreviation | n.Declared):
        return term
    if isinstance(term, n.Sum | n.Entries):
        old = (term.index,) if isinstance(term, n.Sum) else term.over
        spare, new = [x for x in own if x not in walk(term)], dict[Any, n.Index]()
        for index in (x for x in old if x not in own):
            new[index] = next((x for x in spare if x.dim == index.dim and x not in new.values()), index)
        body, over = substitute(term.body, new), tuple(new.get(x, x) for x in old)
        term = n.Sum(body, over[0]) if isinstance(term, n.Sum) else n.Entries(body, over)
    return map_children(term, lambda part: _with_indices(part, own) if isinstance(part, Term) else part)


def _at_stationary_point(problem: _Problem, x: Term, result: Term) -> Term | None:
    """A minimiser that exists is stationary, even where the formula for that point cannot be shown to be allowed."""
    for part in (part for part in _outermost(x) if isinstance(part, n.Minimum) and part.arg and part in walk(result)):
        for point in list(calculus.stationary_points(problem.blank(), part))[:1]:
            if problem.proves(Eq(part, point)):
                return _replaced(x, {part: point}.get)  # type: ignore[arg-type]
    return None


def _is_progress(x: Term, result: Term) -> bool:
    """A result with an operator left must be shorter, or have only means that nothing could settle."""
    left, before = left_in(result), left_in(x)
    if str(result) == str(x) or (left and unfolded(result) == unfolded(x)):
        return False
    if any(isinstance(part, n.Minimum) for part in left) and set(left) >= set(before):
        return False
    return not unsettled(result) or length(result) < length(x)


def _missing(result: Term, wanted: Sequence[Defined]) -> list[Defined]:
    """The names, if the result has none of them and still has something that they are made of."""

    def symbols(term: Term) -> set[n.Node]:
        return {x for x in term.free if not isinstance(x, n.Index) and "dimension" not in getattr(x, "flags", ())}

    used = names_in(result).intersection(wanted)
    return [] if used else [name for name in wanted if symbols(name) & symbols(result)]


def _outermost(term: n.Node) -> Iterator[Term]:
    if isinstance(term, OPERATORS):
        yield term
    elif not is_closed(term):
        yield from dict.fromkeys(part for child in term.children for part in _outermost(child))


def _replaced(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """With each outermost expectation, gradient or minimum changed."""
    if is_closed(term):
        return term
    if isinstance(inside := unfolded(term), OPERATORS):
        return term if (changed := change(inside)) is None else changed
    return map_children(inside, lambda part: _replaced(part, change) if isinstance(part, Term) else part)
