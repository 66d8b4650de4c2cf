"""Evidence of a slip: one small edit makes the link an identity, and no fact that the paper may have in mind would.

A step that uses a fact changes little else. So an edit counts only if the mended link still does some algebra, or if no
fact could have the same effect, as none can turn a sign or a coefficient.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations, islice

import numpy as np

from rpsym.links.edits import Edit, edits, places, rescaled
from rpsym.links.means import atoms, written
from rpsym.links.model import Model, Models, Undefined
from rpsym.links.moves import State
from rpsym.links.premises import Fact
from rpsym.links.probabilities import is_density
from rpsym.links.ranges import parted
from rpsym.paper.syntax.standard import plain
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import COMPARING, RANGE, Call, Over, is_chance
from rpsym.terms.traversal import constant, walk

_MOST_EDITS = 900
_MANY = 36
_MOST_WORK = 80_000


@dataclass(frozen=True)
class View:
    """A way to test an edited link: `seen` puts the facts into it. `fixed` atoms do not vary under a mean.

    It `is_meant` if the facts are definitions, or if the link points to them.
    """

    seen: Callable[[n.Compare], n.Compare]
    facts: tuple[Fact, ...]
    fixed: frozenset[Term]
    solves: bool = False
    is_meant: bool = True
    state: State | None = None


@dataclass(frozen=True)
class Mend:
    edit: Edit
    link: n.Compare
    view: View


def mends(link: n.Compare, views: Sequence[View], models: Models) -> Iterator[Mend]:
    """The edits that make the link an identity in one of the views."""
    for view in views:
        work = 0
        model = next(models.defining(view.seen(link), view.fixed), None)
        if model is None:
            continue
        for edit in chain(islice(edits(link, view.seen(link)), _MOST_EDITS), _coefficients(link, view, model)):
            if view.solves and edit.place.role == "lhs":
                continue
            with suppress(InputError, Undefined):
                mended = edit.place.put(edit.new)
                seen = view.seen(mended)
                agrees = model.equal(seen)
                work += model.work + 10
                if (
                    agrees
                    and (
                        any(map(_is_zero, (seen.lhs, seen.rhs) if view.solves else (link.lhs, link.rhs)))
                        or model.value(seen.lhs).any()
                    )
                    and models.is_identity(seen, view.fixed)
                ):
                    yield Mend(edit, mended, view)
            if work > _MOST_WORK:
                break


def _is_zero(side: Term) -> bool:
    return isinstance(side, n.Zeros) or constant(side) == 0


def _coefficients(link: n.Compare, view: View, model: Model) -> Iterator[Edit]:
    """Where the gap is affine in a summand, the factor that closes it, if that is a number or one letter."""
    letters = [
        x
        for x in dict.fromkeys([*atoms(link), *link.free, *atoms(view.seen(link))])
        if isinstance(x, n.Symbol | Call) and x.is_scalar
    ]
    norms = [x for x in walk(link) if isinstance(x, n.Apply) and x.function == "norm" and isinstance(x.arg, n.Symbol)]
    factors: list[Term] = [each for x in letters[:14] for each in (x, n.Div(n.as_term(1), x), n.Pow(x, n.as_term(2)))]
    factors += [n.Mul(x, y) for x, y in combinations(norms[:4], 2)]
    for place in places(link):
        if not (place.is_summand or isinstance(place.term, n.Number)) or place.role in ("exponent", "index", "limits"):
            continue
        with suppress(InputError, Undefined):
            gap = model.gap(view.seen(link)).ravel()
            slope = model.gap(view.seen(place.put(n.Mul(n.as_term(2), place.term)))).ravel() - gap
            at = int(np.abs(slope).argmax())
            if not slope[at] or not np.isfinite(factor := 1 - gap[at] / slope[at]):
                continue
            ratio = Fraction(float(factor)).limit_denominator(64)
            if ratio not in (0, -1) and abs(ratio.numerator) <= 64 and abs(ratio - factor) < 1e-6:
                yield rescaled(place, n.as_term(ratio))
            for each in factors:
                if abs(model.value(each)[0, 0] - factor) < 1e-6 * abs(factor):
                    yield rescaled(place, each)


def is_copy(link: n.Compare) -> bool:
    """Whether the sides are the same but for the order of terms and factors, and for brackets."""
    return _bag(link.lhs) == _bag(link.rhs)


def _bag(term: Term) -> list[str]:
    match term:
        case n.Number(value):
            return [] if value == 1 else [str(value)]
        case n.Symbol(name) | n.Defined(name):
            return [name]
        case Call(name, args):
            return sorted([name, *(each for arg in args for each in _bag(arg))])
        case Over(kind, _, limits, body=body):
            return [f"{kind} {[_bag(each) for each in limits]} {_bag(body)}"]
    own = [term.function] if isinstance(term, n.Apply) else [term.kind] if isinstance(term, Notation) else []
    return sorted([*own, *(each for child in written(term) if isinstance(child, Term) for each in _bag(child))])


def size(term: n.Node) -> int:
    """How many letters and numbers a formula has."""
    if isinstance(term, n.Symbol | n.Number | n.Defined | n.Eye | n.Zeros | n.Ones) or (
        isinstance(term, Call) and term.is_member
    ):
        return 1
    return max(
        sum(
            map(size, term.args if isinstance(term, Call) else [term.body] if isinstance(term, Over) else written(term))
        ),
        1,
    )


def is_evidence(mend: Mend, link: n.Compare, models: Models, strict: bool) -> bool:
    """With `strict`, as for a claim in running text, only a sign or a number counts."""
    edit, view = mend.edit, mend.view
    copy = is_copy(mend.link) and (not view.facts or bool(models.is_identity(mend.link, view.fixed)))
    whole = edit.place.role in ("lhs", "rhs")
    extent = max(size(link), size(view.seen(link))) + sum(isinstance(part, Over) for part in walk(link)) // 2
    if extent + 2 * _is_at_an_end(edit, link) < 5:
        return False
    if link.op != "=" and not _fails(
        view.seen(link), view.fixed, models, often=copy or edit.kind not in ("sign", "number")
    ):
        return False
    # A name is given a number, which the trials may not tell from 1.
    is_valued = isinstance(link.lhs, n.Symbol) and not link.rhs.free
    if is_valued and edit.factor is not None and link.lhs in walk(edit.factor):
        return False
    # Any difference can be edited into x_j - x_j.
    if _has_empty_difference(mend.link, models) and not _has_empty_difference(link, models):
        return False
    # The two tails of a law may be equal, and the trials see only one.
    if any(getattr(x, "function", "") == "abs" for part in walk(link) if is_chance(part) for x in walk(part)):
        return False
    # Two events may be equally likely.
    if (copy or edit.kind == "letter") and any(
        _is_of_events(part, copy) and edit.place.term in walk(part) for part in walk(link)
    ):
        return False
    # In running text or in examples, a name may be given one value after another.
    restates = any(getattr(fact.relation, "lhs", None) == link.lhs for fact in view.facts)
    if restates and (strict or not link.rhs.free):
        return False
    if edit.kind in ("sign", "number"):
        # A function may be even.
        if copy and edit.kind == "sign" and isinstance(edit.place.parent, Call):
            return False
        return not (copy and (whole or link.op != "="))
    # A second formula for a name may be that of a variant, and one that has the name is an update.
    if restates and link.op == "=" and isinstance(link.lhs, n.Symbol | Call) and link.lhs in walk(link.rhs):
        return False
    if restates and isinstance(edit.factor, n.Div) and edit.factor.denominator in walk(edit.place.term):
        return False  # To drop that factor is an edit of its own.
    # With no algebra left, the link may apply some other fact than the one that was found.
    quoted = (restates or not view.is_meant) and not view.solves and is_copy(view.seen(mend.link))
    if isinstance(edit.new, Call) and is_density(edit.new):
        quoted |= edit.new not in walk(link) and edit.new in walk(view.seen(link))
    if copy or quoted or strict or not edit.place.under.isdisjoint(("sup", "inf", "other")):
        return False
    if edit.kind == "variable":
        # Two names may have one variance, but hardly if one is defined from the other.
        names = {*atoms(edit.place.term), *atoms(edit.new)}
        return link.op == "=" and any(x.instance and x.sources and names <= set(walk(x.relation)) for x in view.facts)
    # Under a mean, one name may do for another with the same law. That is seldom so of x_t and x_{t-1}.
    averaged = not edit.place.under.isdisjoint(("mean", "integral")) and not _is_shift(edit)
    is_apt = not averaged and (_is_misspelt(edit) or (not view.facts and _cancels(mend)))
    if edit.kind == "letter" and (whole or edit.new in link.children or link.op != "=" or not is_apt):
        return False
    # The font of a label is seldom kept up.
    old, new = str(edit.place.term), str(edit.new)
    if old.partition("_")[0] == new.partition("_")[0] and plain(old) == plain(new):
        return False
    # An integral or the value of a function may be known to be 1.
    changed = set(walk(edit.place.term)) ^ set(walk(edit.new))
    if edit.kind == "factor" and any(isinstance(x, Over) and x.kind == "integral" for x in changed):
        return False
    # So may g^0, which was read as a member.
    calls = (x for x in walk(edit.factor) if isinstance(x, Call)) if edit.factor is not None else ()
    if any(not x.is_member or str(x).endswith("^{0}") for x in calls):
        return False
    if edit.kind == "transpose":
        # No one transposes a matrix that is known to be symmetric.
        turned = {part.arg for part in walk(link) if isinstance(part, n.Transpose)}
        return not turned.isdisjoint(walk(edit.place.term))
    # A letter that the rest of the link lacks may be known to be 1, or to equal one of another name.
    before, after = (
        {_family(x) for x in atoms(each if view.solves else view.seen(each))} for each in (link, mend.link)
    )
    return before == after


def _is_of_events(part: n.Node, or_density: bool) -> bool:
    return is_chance(part) and (or_density or bool(COMPARING.search(getattr(part, "name", ""))))


def _cancels(mend: Mend) -> bool:
    """Whether the edit completes a term that is added and taken away, or a factor that multiplies and divides."""
    new, old = mend.edit.new, mend.edit.place.term
    is_kin = isinstance(new, Call) and isinstance(old, Call) and _family(new) == _family(old)
    counts = [_count(side, new) for side in mend.link.children]
    return is_kin and abs(counts[0] - counts[1]) == 2


def _count(node: n.Node, term: Term) -> int:
    return 1 if node == term else sum(_count(child, term) for child in written(node))


def _has_empty_difference(link: n.Compare, models: Models) -> bool:
    pairs = (x.terms for x in walk(link) if isinstance(x, n.Add) and len(x.terms) == 2)
    alike = ((a, b.arg) for a, b in pairs if isinstance(b, n.Neg) and type(a) is type(b.arg) and a.shape == b.shape)
    return any(a == b or (isinstance(a, Call) and models.is_identity(n.Compare("=", a, b), tries=4)) for a, b in alike)


def drops_a_modulus(link: n.Compare) -> bool:
    """Whether a difference comes out of the root of its square. Its sign may go without saying."""
    roots = (x for x in walk(link.lhs) if isinstance(x, n.Apply) and x.function == "sqrt")
    squared = {x.base for root in roots for x in walk(root) if isinstance(x, n.Pow) and constant(x.exponent) == 2}
    kinked = {y for x in walk(link.rhs) if isinstance(x, n.Apply | n.Pow) for y in walk(x)}
    return any(isinstance(x, n.Add) and x in squared and x not in kinked for x in walk(link.rhs))


def _moves_an_index(edit: Edit) -> bool:
    return edit.place.role == "index" and parted(edit.place.term)[0] == parted(edit.new)[0]


def _is_shift(edit: Edit) -> bool:
    return _moves_an_index(edit) and bool(parted(edit.new)[0])


def _is_at_an_end(edit: Edit, link: n.Compare) -> bool:
    """Whether it moves a member that stands beside a sum over a range, as the ends of a telescope do."""
    is_outside = _moves_an_index(edit) and not edit.place.under
    return is_outside and any(isinstance(x, Over) and x.label == RANGE for x in walk(link))


def _is_misspelt(edit: Edit) -> bool:
    """Whether one short name stands for another. A name without its label may be short for the name with it."""
    old, new = str(edit.place.term), str(edit.new)
    if old == new or new.startswith(old + "_") or old.startswith(new + "_"):
        return False
    calls = [each for each in (edit.place.term, edit.new) if isinstance(each, Call) and not each.is_member]
    alike = len(calls) == 2 and calls[0].name == calls[1].name
    return not calls or (alike and (_bag(calls[0]) == _bag(calls[1]) or is_density(calls[0])))


def _family(atom: Term) -> str:
    name = atom.name if isinstance(atom, n.Symbol | Call) else str(atom)
    return name.partition("_")[0]


def _fails(link: n.Compare, fixed: frozenset[Term], models: Models, often: bool) -> bool:
    held = [model.holds(link) for model in islice(models.defining(link, fixed, 24), 12)]
    return bool(held) and (not any(held) if often else not all(held))


def fails_under(claim: n.Relation, hypotheses: Sequence[n.Relation], models: Models) -> bool:
    """Whether some instance meets the hypotheses and not the claim."""
    for model in map(models.get, range(2 * _MANY)):
        with suppress(Undefined):
            if all(map(model.holds, hypotheses)) and not model.holds(claim):
                return True
    return False


def is_strict(relation: n.Compare, hypotheses: Sequence[n.Relation], fixed: frozenset[Term], models: Models) -> bool:
    """Whether it holds, and not as an equation, in the instances that meet the hypotheses."""
    gaps = []
    for model in models.defining(relation, fixed, _MANY):
        with suppress(Undefined):
            if all(map(model.holds, hypotheses)):
                if not model.holds(relation):
                    return False
                gaps.append(not model.equal(relation))
    return any(gaps)


def loosenings(
    link: n.Compare, hypotheses: Sequence[n.Relation], fixed: frozenset[Term], models: Models
) -> Iterator[Mend]:
    """The changes of one number or sign after which a failing inequality holds wherever the hypotheses do."""
    instances = []
    for model in models.defining(link, fixed, _MANY):
        with suppress(Undefined):
            instances += [model] if all(map(model.holds, hypotheses)) else []
    failing = [model for model in instances if not model.holds(link)]

    def holds(relation: n.Compare) -> bool:
        return all(model.holds(relation) for model in (*failing, *instances))

    for edit in islice(edits(link, link), _MOST_EDITS // 3) if failing and len(instances) > _MANY // 3 else ():
        with suppress(InputError, Undefined):
            mended = edit.place.put(edit.new)
            if edit.kind not in ("number", "sign") or is_copy(mended) or not holds(mended):
                continue
            # A logarithm of 1 only wipes a side out.
            if getattr(edit.place.parent, "function", "") == "log" and constant(edit.new) == 1:
                continue
            if edit.kind == "number" or edit.place.role == "terms":
                yield Mend(edit, mended, View(lambda each: each, (), fixed))


def turned_slopes(link: n.Compare) -> Iterator[Mend]:
    """The link with the other sign for a term that is linear in a gradient, and so has no sign of its own."""
    for edit in islice(edits(link, link), _MOST_EDITS // 3):
        term = edit.new if isinstance(edit.place.term, n.Neg) else edit.place.term
        slopes = sum(isinstance(x, n.Grad) for x in walk(term))
        is_linear = slopes == 1 and not any(
            isinstance(x, n.Apply | n.Pow) and any(isinstance(y, n.Grad) for y in walk(x)) for x in walk(term)
        )
        if edit.kind == "sign" and is_linear and term.is_scalar and not isinstance(term, n.Add):
            yield Mend(edit, edit.place.put(edit.new), View(lambda each: each, (), frozenset()))
