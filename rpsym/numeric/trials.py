"""The numeric check of a statement: the hunt proposes a failure, and only the verifier makes it a counterexample."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Literal

from rpsym.numeric.arithmetic.limits import Work
from rpsym.numeric.concrete.design import NotConcrete
from rpsym.numeric.concrete.display import told
from rpsym.numeric.concrete.statement import Concrete, without_for_all
from rpsym.numeric.evaluate.problem import FALSEHOOD, Outcome, Problem
from rpsym.numeric.examples import example
from rpsym.numeric.groups import Group, closest, separated
from rpsym.numeric.hunt.attempts import DESIGNED, EFFORTS, ENOUGH, Effort, hunt
from rpsym.numeric.hunt.designs import designs, is_plain
from rpsym.numeric.piecemeal import holds_under_all
from rpsym.numeric.verify import confirmed
from rpsym.records.evidence import Counterexample, Evidence
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Property, Relation, Symbol
from rpsym.terms.vocabulary import has_unknowns


def run_trials(
    relation: Relation,
    hypotheses: Sequence[Relation] = (),
    *,
    declared: Sequence[Symbol] = (),
    conditions: Sequence[Relation] = (),
    seed: int = 0,
    effort: Literal["full", "light"] = "full",
) -> Evidence:
    """Evaluate `relation` at instances that meet the hypotheses, the conditions and the declarations.

    "light" cross-checks a statement that is believed. "full" hunts for a counterexample.
    """
    near, others = separated((relation, *conditions), hypotheses, declared)
    evidence = _among_many(relation, near, seed) if effort == "light" and not conditions else None
    evidence = evidence or _evidence(relation, near, tuple(conditions), seed, effort)
    for group in others:
        evidence = _joined(evidence, _instance_of(group, seed), group.hypotheses)
    return evidence


def _among_many(relation: Relation, group: Group, seed: int) -> Evidence | None:
    """Light trials without the hypotheses that bear on the relation only through a hub, if it survives even those."""
    close = closest((relation,), group)
    if 2 * len(close.hypotheses) >= len(group.hypotheses):
        return None
    evidence = _evidence(relation, close, (), seed, "light")
    is_clean = evidence.valid and not (evidence.counterexample or evidence.suspect or evidence.undefined)
    return evidence if is_clean and holds_under_all(relation, close, group, seed) else None


@lru_cache(maxsize=20_000)
def _instance_of(group: Group, seed: int) -> Evidence:
    return _evidence(FALSEHOOD, group, (), seed, "full")


def _evidence(relation: Relation, group: Group, conditions: tuple[Relation, ...], seed: int, effort: str) -> Evidence:
    if any(map(has_unknowns, (relation, *group.hypotheses, *conditions))):
        return _in_designs(without_for_all(relation), group, conditions, seed, effort)
    return _tried(
        partial(Problem, relation, group.hypotheses, conditions, group.declared), seed, EFFORTS[effort], example
    )


def _tried(
    problem: Callable[[], Problem],
    seed: int,
    effort: Effort,
    tell: Callable[[Problem, Outcome], Counterexample],
    meter: Work | None = None,
) -> Evidence:
    """The verifier gets a problem of its own, which the hunt has never seen."""
    evidence, failure = hunt(problem(), seed, effort, meter)
    evidence = replace(evidence, counterexample=None)
    if failure is None:
        return evidence
    own = problem()
    if not failure.run.doubt and (certain := confirmed(own, failure.instance, failure.run.cells)):
        return replace(evidence, counterexample=tell(own, certain))
    doubt = failure.run.doubt or "it could not be confirmed in exact or enclosing arithmetic"
    return replace(evidence, suspect=tell(own, failure), doubt=doubt)


def _in_designs(relation: Relation, group: Group, conditions: tuple[Relation, ...], seed: int, effort: str) -> Evidence:
    """A few trials with each of many forms for the functions, sequences and laws."""
    given, total = (*group.hypotheses, *conditions), Evidence()
    plain, plan = is_plain((relation, *given)), DESIGNED[effort]
    meter = Work(plan.work)
    for number, design in enumerate(islice(designs(relation, given, seed), 1 if plain else plan.most)):
        if (number >= plan.least and total.valid >= plan.valid) or meter.spent > meter.limit:
            break
        try:
            concrete = Concrete(relation, group.hypotheses, conditions, group.declared, design)
        except (NotConcrete, InputError) as error:
            total = replace(total, reason=total.reason or str(error))
            continue

        def tell(problem: Problem, outcome: Outcome, concrete: Concrete = concrete) -> Counterexample:
            return told(concrete, outcome, example(problem, outcome))

        each = _tried(concrete.problem, design.seed, EFFORTS[effort] if plain else plan.effort, tell, meter)
        total = _summed(total, each)
        if each.counterexample:
            break
    if isinstance(relation, Property) and relation.kind == "exists":
        return replace(
            total, close=total.valid, closeness="the laws and functions tried are too tame to show that it exists"
        )
    return total


def _summed(a: Evidence, b: Evidence) -> Evidence:
    counts = {name: getattr(a, name) + getattr(b, name) for name in ("satisfying", "valid", "undefined", "close")}
    firsts = {name: getattr(a, name) or getattr(b, name) for name in ("undefined_at", "suspect", "doubt", "closeness")}
    both = Evidence(
        **counts, **firsts, methods=tuple(dict.fromkeys((*a.methods, *b.methods))), reason=b.reason or a.reason
    )
    both = replace(both, reason="") if both.valid >= ENOUGH else both
    return replace(both, counterexample=b.counterexample, suspect=None, doubt="") if b.counterexample else both


def _joined(evidence: Evidence, instance: Evidence, hypotheses: Sequence[Relation]) -> Evidence:
    """The evidence under further hypotheses on other symbols. `instance` is that of a falsehood under those."""
    found, values = evidence.counterexample or evidence.suspect, instance.counterexample or instance.suspect
    doubt = evidence.doubt or instance.doubt
    if not instance.satisfying:
        evidence = Evidence(reason=instance.reason)
    if found is None:
        return evidence
    if not (values or doubt):
        doubt = f"no instance was found that meets {' and '.join(map(str, hypotheses)) or 'the declarations'}"
    if values:
        notes = tuple(dict.fromkeys((*found.notes, *values.notes)))
        found = replace(
            found, values=(*found.values, *values.values), notes=notes, functions=(*found.functions, *values.functions)
        )
    return replace(evidence, counterexample=None if doubt else found, suspect=found if doubt else None, doubt=doubt)
