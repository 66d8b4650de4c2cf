"""The numeric check of a statement: the hunt proposes a failure, and only the verifier makes it a counterexample."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from rpsym.numeric.evaluate.problem import Problem
from rpsym.numeric.examples import example
from rpsym.numeric.groups import Group, separated
from rpsym.numeric.hunt.attempts import hunt
from rpsym.numeric.verify import confirmed
from rpsym.records.evidence import Evidence
from rpsym.terms.nodes import Compare, Relation, Symbol, as_term

# A counterexample to this is an instance of the hypotheses.
FALSEHOOD = Compare("<", as_term(1), as_term(0))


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
    evidence = _evidence(relation, near, tuple(conditions), seed, effort)
    for group in others:
        evidence = _joined(evidence, _instance_of(group, seed), group.hypotheses)
    return evidence


@lru_cache(maxsize=1024)
def _instance_of(group: Group, seed: int) -> Evidence:
    return _evidence(FALSEHOOD, group, (), seed, "full")


def _evidence(relation: Relation, group: Group, conditions: tuple[Relation, ...], seed: int, effort: str) -> Evidence:
    statement = relation, group.hypotheses, conditions, group.declared
    evidence, failure = hunt(Problem(*statement), seed, effort)
    evidence = replace(evidence, counterexample=None)
    if failure is None:
        return evidence
    problem = Problem(*statement)
    if not failure.run.doubt and (certain := confirmed(problem, failure.instance, failure.run.cells)):
        return replace(evidence, counterexample=example(problem, certain))
    doubt = failure.run.doubt or "it could not be confirmed in exact or enclosing arithmetic"
    return replace(evidence, suspect=example(problem, failure), doubt=doubt)


def _joined(evidence: Evidence, instance: Evidence, hypotheses: Sequence[Relation]) -> Evidence:
    """The evidence under further hypotheses on other symbols. `instance` is that of a falsehood under those."""
    found, values = evidence.counterexample or evidence.suspect, instance.counterexample or instance.suspect
    listed = " and ".join(map(str, hypotheses)) or "the declarations"
    doubt = evidence.doubt or instance.doubt or ("" if values else f"no instance was found that meets {listed}")
    if not instance.satisfying:
        evidence = Evidence(reason=instance.reason)
    if found is None:
        return evidence
    if values:
        notes = tuple(dict.fromkeys((*found.notes, *values.notes)))
        found = replace(found, values=(*found.values, *values.values), notes=notes)
    return replace(evidence, counterexample=None if doubt else found, suspect=found if doubt else None, doubt=doubt)
