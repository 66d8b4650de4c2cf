"""The expressions that a result may be written in: the names of the problem, and what the problem itself writes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from rpsym.search.closed_form.products import negated
from rpsym.search.closed_form.skeleton import atoms, is_closed
from rpsym.search.state import DEAD_END
from rpsym.terms import nodes as n
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Node, Term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import is_counter
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_PUT_BACK = ("sigmoid", "tanh", "maximum", "minimum", "l1", "sup")
_LARGEST = 60  # parts of a proposal


def written_in(subjects: Sequence[Node], tidied: Callable[[Term], Term]) -> list[Term]:
    """Sums, powers and notation. A random sum gives the sum that it is spread around."""
    found: list[Term] = []
    parts = list(walk(*subjects, *(part.body for part in walk(*subjects) if isinstance(part, Notation))))
    hyperbolic = set(walk(*(part.body for part in parts if isinstance(part, Notation) and part.kind == "tanh")))
    sides = subjects[0].children if subjects else ()
    for part in parts:
        if not isinstance(part, Term) or part.node_count > _LARGEST or part in sides:
            continue
        match part:
            case n.Add((n.Number(1), n.Apply("exp", z))) | n.Add((n.Apply("exp", z), n.Number(1))):
                with suppress(*DEAD_END):
                    both = () if part in hyperbolic else (tidied(z), negated(tidied(z)))
                    found += [Notation("sigmoid", (each,)) for each in both]
            case n.Add() if is_closed(part) and not all("dimension" in getattr(x, "flags", ()) for x in part.free):
                with suppress(*DEAD_END):
                    sums = (part, *_unscaled(part), *map(tidied, (*_centre(part), *_stacked(part))))
                    found += [each for each in sums if isinstance(each, n.Add)]
            case Notation(kind) if kind in _PUT_BACK:
                found.insert(0, part)
            case n.Apply("logdet"):
                found.append(part)
            case n.Pow(_, exponent) if part.is_scalar and constant(exponent) is None:
                found.append(part)
    return [term for term in dict.fromkeys(found) if is_closed(term) and not any(map(_is_worked_out, walk(term)))]


def _is_worked_out(part: Node) -> bool:
    return isinstance(part, Selector) or (isinstance(part, Notation) and part.kind in ("logpdf", "entropy", "KL"))


def _unscaled(term: n.Add) -> Iterator[Term]:
    """The x - y of x - eta g - y."""
    parts = [x for part in term.terms for x in (part.terms if isinstance(part, n.Add) else (part,))]
    bare = [x for x in parts if not isinstance(x.arg if isinstance(x, n.Neg) else x, n.Mul | n.MatMul | n.Div)]
    if 1 < len(bare) < len(parts) and not term.is_scalar:
        yield n.Add(tuple(bare))


def _centre(term: Term) -> Iterator[Term]:
    if term.randoms and not any(atom.randoms and not isinstance(atom, n.Defined) for atom in atoms(term)):
        means = {
            x: x.law.mean for x in term.randoms if x.law and x.law.mean is not None and x.law.mean.shape == x.shape
        }
        yield substitute(term, {x: means.get(x, n.as_term(0, x.shape)) for x in term.randoms})


def _stacked(term: Term) -> Iterator[Term]:
    """y[i] - x[i] as the vector y - x, and a column for each i as the rows of a matrix."""
    if len(term.indices) == 1 and term.shape[1] == 1 and not any(atom.indices for atom in atoms(term)):
        (i,) = term.indices
        yield n.Sum(n.Unit(i, i.dim) @ term.T, i)


def instances(proposal: Term, term: Term) -> Iterator[Term]:
    """The proposal at the indices and the integers of a term, in place of its own."""
    if proposal.indices:
        own, *others = proposal.indices
        yield from (substitute(proposal, {own: i}) for i in term.indices if i.dim == own.dim and not others)
        return
    if isinstance(proposal, n.Pow):
        counters = [
            x for x in proposal.exponent.free if isinstance(x, n.Symbol) and is_counter(x) and x not in term.free
        ]
        ends = [x for x in term.free if isinstance(x, n.Symbol) and "integer" in x.flags]
        yield from (proposal.base**end for end in ends if counters)
    if isinstance(proposal, n.Defined) and proposal.shape[1] == 1 and isinstance(proposal.body, n.Entries):
        yield from (proposal[i] for i in term.indices if i.dim == proposal.shape[0])
    yield proposal
