"""Results as JSON. The keys are public, and docs/command.md lists them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache, partial
from typing import Any

from rpsym.command.sources import shown
from rpsym.records.document import Step
from rpsym.records.evidence import Counterexample, Value
from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError

SCHEMA = 1
Data = dict[str, Any]


def check_data(results: Sequence[DerivationResult], errors: Sequence[InputError]) -> Data:
    return {"schema": SCHEMA, "derivations": list(map(_derivation, results)), "errors": errors_data(errors)}


def _derivation(result: DerivationResult) -> Data:
    document = result.document
    path = cache(partial(shown, given=document.file))  # It asks the file system, and few files come up often.
    return {
        "file": document.file,
        "title": document.title,
        "steps": [_step(step, path) for step in result.steps],
        "given": [asdict(each) | {"file": path(each.file)} for each in document.given],
    }


def errors_data(errors: Sequence[InputError]) -> list[Data]:
    return [{"file": error.file, "line": error.line, "message": error.message} for error in errors]


def place_data(step: Step, given: str) -> Data:
    return _place(step, partial(shown, given=given))


def _place(step: Step, path: Callable[[str], str]) -> Data:
    return {"name": step.name, "file": path(step.file), "line": step.line, "column": step.column}


def _step(result: StepResult, path: Callable[[str], str]) -> Data:
    step, evidence = result.step, result.evidence
    return _place(step, path) | {
        "kind": step.kind,
        "verdict": result.verdict,
        "statement": None if step.is_underived else _text(step.shown),
        "hypotheses": list(map(str, step.hypotheses)),
        "reason": result.reason,
        "reasons": [
            {"code": each.code, **each.span._replace(file=path(each.span.file))._asdict()} for each in result.reasons
        ],
        "suspicion": result.suspicion or None,
        "premises": [asdict(each) | {"file": path(each.file)} for each in result.premises],
        "symbols": [asdict(each) for each in result.symbols],
        "conditions": list(map(str, result.conditions)),
        "counterexample": _counterexample(result.counterexample),
        "difference": _text(result.difference),
        "repairs": [
            {"description": each.description, "statement": str(each.relation), "hypothesis": _text(each.hypothesis)}
            for each in result.repairs
        ],
        "uses": [_place(used, path) for used in result.uses],
        "explanation": result.explanation and result.explanation.as_data(step, result.uses),
        "sources": list(result.sources),
        "satisfiable": result.satisfiable,
        "evidence": {"valid": evidence.valid, "undefined": evidence.undefined, "methods": list(evidence.methods)},
    }


def _text(formula: object) -> str | None:
    return None if formula is None else str(formula)


def _counterexample(found: Counterexample | None) -> Data | None:
    if found is None:
        return None
    return {
        "values": {symbol.name: _value(value) for symbol, value in found.values},
        "functions": {str(each.lhs): str(each.rhs) for each in found.functions},
        "lhs": _value(found.lhs),
        "rhs": _value(found.rhs),
        "method": found.method,
        "notes": list(found.notes),
    }


def _value(value: Value | None) -> str | list[list[str]] | None:
    if value is None:
        return None
    rows = [list(map(str, row)) for row in value]
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else rows
