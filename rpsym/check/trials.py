"""The trials of a relation, or what they found when they were last given the same."""

from collections.abc import Sequence
from typing import Literal

from rpsym.cache.notes import noted
from rpsym.numeric import trials
from rpsym.records.evidence import Evidence
from rpsym.terms.nodes import Relation, Symbol


def run_trials(
    relation: Relation,
    hypotheses: Sequence[Relation],
    *,
    declared: Sequence[Symbol] = (),
    conditions: Sequence[Relation] = (),
    seed: int,
    effort: Literal["full", "light"],
) -> Evidence:
    return noted(
        ("trials", relation, tuple(hypotheses), tuple(declared), tuple(conditions), seed, effort),
        lambda: trials.run_trials(
            relation, hypotheses, declared=declared, conditions=conditions, seed=seed, effort=effort
        ),
        # The symbols of a suspect go into further steps, and copies would bring the restrictions of another run.
        lambda evidence: evidence.suspect is None,
    )
