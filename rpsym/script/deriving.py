"""The working of `derive`: its arguments, its limits, and what it says when it has no result to stand by."""

import warnings
from collections.abc import Iterable, Sequence

from rpsym.records.closed_forms import Request, Working
from rpsym.records.document import Hint, Step, Use
from rpsym.script.record import Place
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Defined, Relation, Term, described


def requested(lines: bool, in_terms_of: object, collect: object) -> Request:
    """The arguments of `derive`, checked."""
    listed = isinstance(in_terms_of, Iterable) and not isinstance(in_terms_of, str | Term)
    names = []
    for name in in_terms_of if listed and isinstance(in_terms_of, Iterable) else [in_terms_of]:
        if not isinstance(name, Defined):
            raise InputError(
                f"in_terms_of takes names that define() made, and {name!r:.60} is not one. "
                'Write r = define("r", ...), and pass in_terms_of=[r].'
            )
        names.append(name)
    if collect is None:
        return Request(lines, tuple(dict.fromkeys(names)))
    if not (isinstance(collect, Term) and collect.is_scalar and collect.free):
        given = described(collect) if isinstance(collect, Term) and collect.free else f"{collect!r:.60}"
        raise InputError(f"collect takes one scalar of the formula, such as a step size or a dimension, not {given}.")
    return Request(lines, tuple(dict.fromkeys(names)), collect)


def worked_out(
    x: Term, hypotheses: Sequence[Relation], known: Iterable[object], hints: Sequence[Hint], wish: Request, place: Place
) -> Working:
    """The defined names among those `known` may stand in the result."""
    from rpsym.check.verdicts import Checker
    from rpsym.script.watchdog import Stopped, limited
    from rpsym.search import closed_form

    def work() -> Working:
        names = [name for name in known if isinstance(name, Defined)]
        lemmas = Checker().lemmas([hint for hint in hints if isinstance(hint, Use)])
        others = [hint for hint in hints if not isinstance(hint, Use)]
        return closed_form.derived(x, hypotheses, names, others, lemmas, wish)

    try:
        return limited(work, place)
    except Stopped as limit:
        return Working(
            [x], f"derive() took more than {limit}. Derive a part of it first, or state the result with claim()."
        )


def vouched_for(step: Step, place: Place) -> Term:
    """The result of a step that nothing else will check, with a warning at the call unless it is proved."""
    if doubt := step.unread or _doubt(step, place):
        warnings.warn(f"derive(): {doubt}", stacklevel=3)
    return step.rhs


def _doubt(step: Step, place: Place) -> str:
    from rpsym.check.proving import attempt
    from rpsym.kernel.budget import Budget
    from rpsym.script.watchdog import Stopped, limited
    from rpsym.search.prove import SECONDS, WORK

    claim = step.formulas[0]
    try:
        found = limited(lambda: attempt(claim, step.hypotheses, Budget(3 * WORK, SECONDS)), place)
    except Stopped as limit:
        return f"the result is not proved, since its proof took more than {limit}. Check it with proof.derive()."
    return (
        ""
        if found.theorem
        else "the result is not proved, and may fail in a special case. Check it with proof.derive()."
    )
