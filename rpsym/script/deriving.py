"""The working of `derive`: its arguments, its limits, and what it says when it has no result to stand by."""

import warnings
from collections.abc import Iterable, Sequence

from rpsym.records.closed_forms import Request, Working
from rpsym.records.document import Hint, Step, Use
from rpsym.script.record import Place
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Defined, Minimum, Property, Relation, Term, described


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
    names += [collect] if isinstance(collect, Defined) else []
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
        remedy = "Derive a part of it first, or state the result with claim()."
        return Working([x], f"derive() took more than {limit} over {x!s:.300}. {remedy}")


def vouched_for(step: Step, place: Place) -> Term:
    """The result of a step that nothing else will check, with a warning at the call unless it is proved."""
    if doubt := step.unread or _doubt(step, place):
        warnings.warn(f"derive(): {doubt}", stacklevel=3)
    return step.rhs


def _doubt(step: Step, place: Place) -> str:
    from rpsym.script.watchdog import Stopped, limited
    from rpsym.search.closed_form import unsettled

    try:
        if doubt := limited(lambda: _unproved(step), place):
            return f"{doubt} proof.derive() gives its verdict."
    except Stopped as limit:
        return f"the result is not proved, since that took more than {limit}. proof.derive() gives its verdict."
    left = unsettled(step.rhs)
    return f"no closed form was found for {left[0]!s:.300}, which is left in the result." if left else ""


def _unproved(step: Step) -> str:
    """A formula for a minimum has a value also where that does not exist."""
    from rpsym.check.proving import attempt
    from rpsym.kernel.budget import Budget
    from rpsym.search.prove import SECONDS, WORK

    if (theorem := attempt(step.formulas[0], step.hypotheses, Budget(WORK, SECONDS)).theorem) is None:
        return "the result is not proved, and may be wrong."
    unsure = [x.arg for x in theorem.statement.conditions if isinstance(x, Property) and isinstance(x.arg, Minimum)]
    return f"the result is not proved unless {unsure[0]!s:.300} exists, which may need a hypothesis." if unsure else ""
