"""Outcomes as the plain data of `rpsym.evidence`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from rpsym.evidence import Counterexample, Evidence, Method, Value, value_text
from rpsym.numeric import matrices, scalars
from rpsym.numeric.judge import Status
from rpsym.numeric.matrices import Matrix
from rpsym.numeric.problem import Instance, Outcome, Problem
from rpsym.numeric.scalars import Scalar
from rpsym.terms.nodes import Compare, Index, Law, Property, Relation, Symbol
from rpsym.terms.traversal import walk

# Python refuses to print much longer integers, and nobody would read them.
MAX_SHOWN_BITS = 400
MAX_SHOWN_DEPTH = 40


def evidence(problem: Problem, seen: Sequence[Outcome], failure: Outcome | None) -> Evidence:
    kinds = Counter(found.kind for found in seen)
    used = {_method(found) for found in (*seen, *([failure] if failure else [])) if found.kind in ("holds", "fails")}
    order: tuple[Method, ...] = ("exact", "high-precision", "sampling")
    undefined = [found for found in seen if found.kind == "undefined" and not found.run.doubt]
    simplest = min(undefined, key=lambda found: len(fingerprint(found.instance)), default=None)
    close = [found for found in seen if _is_only_close(problem, found)]
    example, doubt = (_counterexample(problem, failure), failure.run.doubt) if failure else (None, "")
    return Evidence(
        satisfying=len(seen) - kinds["unmet"],
        valid=kinds["holds"],
        undefined=kinds["undefined"],
        methods=tuple(method for method in order if method in used),
        counterexample=None if doubt else example,
        undefined_at=_undefined_at(problem, simplest) if simplest else "",
        reason="" if failure or 2 * kinds["holds"] > max(len(seen), 15) else _reason(seen),
        suspect=example if doubt else None,
        doubt=doubt,
        close=len(close),
        closeness=_closeness(close) if close else "",
    )


def joined(evidence: Evidence, instance: Evidence, hypotheses: Sequence[Relation]) -> Evidence:
    """The evidence under further hypotheses on other symbols. `instance` is that of a falsehood under those."""
    example, values = evidence.counterexample or evidence.suspect, instance.counterexample or instance.suspect
    listed = " and ".join(map(str, hypotheses)) or "the declarations"
    doubt = evidence.doubt or instance.doubt or ("" if values else f"no instance was found that meets {listed}")
    if not instance.satisfying:
        evidence = Evidence(reason=instance.reason)
    if example is None:
        return evidence
    if values:
        notes = tuple(dict.fromkeys((*example.notes, *values.notes)))
        example = replace(example, values=(*example.values, *values.values), notes=notes)
    return replace(evidence, counterexample=None if doubt else example, suspect=example if doubt else None, doubt=doubt)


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
    values = ", ".join(f"{symbol} = {value_text(_value(a))}" for symbol, a in _values(problem, found)[:20])
    return f"at {values}, {_trouble(found)}" if values else _trouble(found)


def _values(problem: Problem, found: Outcome) -> list[tuple[Symbol | Index, Matrix]]:
    values = found.instance.values
    listed: list[tuple[Symbol | Index, Matrix]] = [(x, values[x]) for x in (*problem.dims, *problem.symbols)]
    listed += found.draws.items()
    return listed + [(i, [[k]]) for i, k in (found.judgement.where if found.judgement else ())]


def _method(found: Outcome) -> Method:
    if found.run.sampled:
        return "sampling"
    sides = (found.judgement.lhs, found.judgement.rhs) if found.judgement else ()
    return "high-precision" if any(a and matrices.level(a) > scalars.SURD for a in sides) else "exact"


def _counterexample(problem: Problem, found: Outcome) -> Counterexample:
    notes, judgement = list(found.run.notes), found.judgement
    if judgement and judgement.errors:
        gap, error = max(judgement.errors, key=lambda pair: abs(pair[0]) / pair[1])
        notes.append(
            f"sampled with {found.run.samples} draws: the sides differ by {abs(gap):.3g}, with a standard error of "
            f"{error:.2g}, and two smaller independent samples showed the same"
        )
    lhs, rhs = (a and _value(a) for a in ((judgement.lhs, judgement.rhs) if judgement else (None, None)))
    values = tuple((symbol, _value(a)) for symbol, a in _values(problem, found))
    return Counterexample(values, lhs or None, rhs or None, _method(found), tuple(notes))


def _value(a: Matrix) -> Value:
    return tuple(tuple(map(_entry, row)) for row in a)


def _entry(x: Scalar) -> Fraction | str:
    if scalars.level(x) == 0 and scalars.bits(x) <= MAX_SHOWN_BITS:
        return Fraction(x)
    return f"{float(x):.4g}" if scalars.level(x) == scalars.CLOUD else str(scalars.enclosed(x))


def fingerprint(instance: Instance) -> str:
    """Equal for equal values."""
    return ";".join(
        str(x if type(x) is int and abs(x) < 10**9 else _entry(x))
        for a in instance.values.values()
        for x in matrices.flat(a)
    )
