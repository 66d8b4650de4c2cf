"""Model-labelled claims get their labels as verdicts, with no hints."""

import tomllib
from pathlib import Path

import pytest
from vocabulary import lines, split

from rpsym import Derivation
from rpsym.check.verdicts import Checker

CLAIMS = tomllib.loads(Path(__file__).with_name("claims.toml").read_text(encoding="utf-8"))["claim"]
VERDICTS = {"true": "proved", "false": "refuted", "conditional": "conditional"}


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim["id"])
def test_claim(claim):
    scope = {}
    exec(f"from rpsym import *\n{claim['setup']}\nproof = Derivation()", scope)
    scope["proof"].assume(*(eval(hypothesis, scope) for hypothesis in claim.get("assume", [])))
    step = scope["proof"].claim(eval(claim["claim"], scope))
    assert Checker(advise=False).check(step).verdict == VERDICTS[claim["truth"]]


def one_liners():
    verdict = None
    for line in lines(Path(__file__).with_name("more_claims.txt").read_text(encoding="utf-8")):
        if line.startswith("["):
            verdict = line.strip("[]")
        else:
            yield pytest.param(line, verdict, id=line)


@pytest.mark.parametrize(("line", "verdict"), list(one_liners()))
def test_one_line_claim(line, verdict):
    claim, hypotheses = split(line)
    proof = Derivation()
    proof.assume(*hypotheses)
    found = Checker(advise=False).check(proof.claim(claim))
    assert ("suspect" if found.suspicion else found.verdict) == verdict
