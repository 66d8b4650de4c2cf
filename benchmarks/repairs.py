"""Measure how often the first repair of a refuted step undoes the slip in it.

A repair undoes a slip if it adds no hypothesis, and each of its sides is that of the statement without the slip, up to
brackets, the order of summands and of scalar factors, and the gathering of signs, numbers and like terms. Another true
statement does not count. A planted slip counts only if the first, light trials refute it, which saves much time.
"""

import argparse
import random
import re
import runpy
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import rpsym
from rpsym.check.verdicts import Checker
from rpsym.command.mutants import plant
from rpsym.command.transfer import allow_deep_formulas
from rpsym.numeric.trials import run_trials
from rpsym.records.document import Step
from rpsym.records.results import StepResult
from rpsym.script.loader import Loader
from rpsym.terms.likeness import likeness
from rpsym.terms.nodes import Relation

HERE = Path(__file__).resolve().parent
SETS = ("development", "unseen", "planted")
SLIP = re.compile(r"\{([^|{}]*)\|([^|{}]*)\}")

Slipped = tuple[Step, Relation]


def planted(count: int, seed: int) -> Iterator[Slipped]:
    """A sample of all the slips that `rpsym mutate derivations` plants."""
    loader, scripts = Loader(), sorted((HERE.parent / "derivations").glob("*.py"))
    steps = [step for script in scripts for document in loader.load(script) for step in document.steps]
    mutants = [mutant for step in steps for mutant in plant(step)]
    for at in sorted(random.Random(seed).sample(range(len(mutants)), min(count, len(mutants)))):
        if (original := mutants[at].original.relation) is not None:
            yield mutants[at].step, original


def written(name: str) -> Iterator[Slipped]:
    names = {each: getattr(rpsym, each) for each in rpsym.__all__} | runpy.run_path(str(HERE / "slips/symbols.py"))
    for line in (HERE / "slips" / f"{name}.txt").read_text(encoding="utf-8").splitlines()[1:]:
        given, _, claim = line.rpartition("=>")
        proof = rpsym.Derivation()
        proof.assume(*(eval(each, names) for each in given.split(";") if each))
        yield proof.claim(eval(SLIP.sub(r"\1", claim), names)), eval(SLIP.sub(r"\2", claim), names)


def is_plainly_false(step: Step) -> bool:
    assert step.relation is not None
    return bool(run_trials(step.relation, step.hypotheses, declared=step.declared, effort="light").counterexample)


def outcome(result: StepResult, original: Relation) -> str:
    if result.verdict != "refuted":
        return "not refuted"
    if not result.repairs:
        return "no repair"
    repair = result.repairs[0]
    return (
        "undone" if repair.hypothesis is None and likeness(repair.relation) == likeness(original) else "another repair"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, action="append", help="which slips to try (default: all)")
    parser.add_argument("--sample", type=int, default=120, help="how many planted slips to try")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    parser.add_argument("--verbose", action="store_true", help="show each refuted slip that is not undone")
    options = parser.parse_args()
    allow_deep_formulas()
    for name in options.set or SETS:
        checker, counts, start = Checker(), Counter[str](), time.process_time()
        for step, original in planted(options.sample, options.seed) if name == "planted" else written(name):
            is_tried = name != "planted" or is_plainly_false(step)
            result = checker.check(step) if is_tried else StepResult(step, "unknown")
            counts[found := outcome(result, original)] += 1
            if options.verbose and found in ("no repair", "another repair"):
                print(f"{found}\n  wrong  {step.relation}\n  right  {original}", flush=True)
                print("".join(f"  repair {each.description}\n" for each in result.repairs), end="")
        refuted = counts.total() - counts["not refuted"]
        print(
            f"{name}: of {counts.total()} slips {refuted} are refuted. "
            f"The first repair undoes {counts['undone']} "
            f"({counts['undone'] / max(refuted, 1):.0%}), {counts['another repair']} get another and "
            f"{counts['no repair']} get none. {time.process_time() - start:.0f} s.",
            flush=True,
        )


if __name__ == "__main__":
    main()
