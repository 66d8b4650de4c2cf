"""Count the outcomes of the trials, and say why few were valid."""

from collections import Counter
from collections.abc import Sequence

from rpsym.numeric.arithmetic import matrices
from rpsym.numeric.evaluate.judge import Status
from rpsym.numeric.evaluate.problem import Instance, Outcome, Problem
from rpsym.numeric.examples import listed_values, method_of, shown_entry, shown_value
from rpsym.records.evidence import Evidence, Method, value_text
from rpsym.terms.nodes import Compare, Law, Property
from rpsym.terms.traversal import walk

MAX_SHOWN_DEPTH = 40


def evidence(problem: Problem, seen: Sequence[Outcome], failure: Outcome | None) -> Evidence:
    counts = Counter(found.kind for found in seen)
    used = {method_of(found) for found in (*seen, *([failure] if failure else [])) if found.kind in ("holds", "fails")}
    order: tuple[Method, ...] = ("exact", "high-precision", "sampling")
    undefined = [found for found in seen if found.kind == "undefined" and not found.run.doubt]
    simplest = min(undefined, key=lambda found: len(fingerprint(found.instance)), default=None)
    close = [found for found in seen if _is_only_close(problem, found)]
    return Evidence(
        satisfying=len(seen) - counts["unmet"],
        valid=counts["holds"],
        undefined=counts["undefined"],
        methods=tuple(method for method in order if method in used),
        undefined_at=_undefined_at(problem, simplest) if simplest else "",
        reason="" if failure or 2 * counts["holds"] > max(len(seen), 15) else _reason(seen),
        close=len(close),
        closeness=_closeness(close) if close else "",
    )


def _is_only_close(problem: Problem, found: Outcome) -> bool:
    """An estimate can show that one side is the larger, but not that they are equal, or that they exist."""
    if found.kind != "holds" or not found.judgement:
        return False
    match problem.relation:
        case Property("exists", arg):
            open_law = any(isinstance(part, Law) and part.kind == "iid" for part in walk(arg))
            return bool(found.run.doubt) or open_law
        case Compare("="):
            return bool(found.run.doubt)
    return bool(found.run.doubt) and found.judgement.status != Status.HOLDS


def _closeness(close: Sequence[Outcome]) -> str:
    if not (doubt := close[0].run.doubt):
        return "the laws tried for an iid symbol take finitely many values, so they cannot show that a mean exists"
    judgements = [found.judgement for found in close if found.judgement]
    margins = [(abs(gap) + 2 * error, each.size) for each in judgements for gap, error in each.errors]
    if margins:
        margin, size = max(margins, key=lambda pair: pair[0] / max(pair[1], 1))
        return f"{doubt}, which shows only that the sides agree to within about {margin:.1g} in {size:.2g}"
    if judgements[0].rhs is None or close[0].run.sampled:
        return f"{doubt}, which cannot settle this"
    return f"{doubt}, which shows only that the sides agree to about {6 if close[0].run.rough else 60} digits"


def _reason(seen: Sequence[Outcome]) -> str:
    if all(found.kind == "unmet" and not found.error for found in seen):
        return "no instance was found that meets the hypotheses"
    troubles = [found for found in seen if found.error]
    if not troubles:
        return "few instances were found that meet the hypotheses"
    common = Counter(str(found.error) for found in troubles).most_common(1)[0][0]
    return _trouble(next(found for found in troubles if str(found.error) == common))


def _trouble(found: Outcome) -> str:
    if not found.error or found.error.term is None:
        return str(found.error)
    term = str(found.error.term) if found.error.term.depth <= MAX_SHOWN_DEPTH else "a deeply nested part"
    term = term if len(term) <= 80 else term[:77] + "..."
    return f"{term} {'does not exist' if found.kind == 'undefined' else 'could not be evaluated'}: {found.error}"


def _undefined_at(problem: Problem, found: Outcome) -> str:
    values = ", ".join(f"{symbol} = {value_text(shown_value(a))}" for symbol, a in listed_values(problem, found)[:20])
    return f"at {values}, {_trouble(found)}" if values else _trouble(found)


def fingerprint(instance: Instance) -> str:
    """Equal for equal values."""
    return ";".join(
        str(x if type(x) is int and abs(x) < 10**9 else shown_entry(x))
        for a in instance.values.values()
        for x in matrices.flat(a)
    )
