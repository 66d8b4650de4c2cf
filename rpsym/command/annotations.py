"""Results as annotations on the source, for a pull request: GitHub's workflow commands, and SARIF 2.1.0."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from rpsym.command.data import Data
from rpsym.command.explain import details, is_finding
from rpsym.command.status import Status, step_status
from rpsym.command.summary import total_lines
from rpsym.command.terminal import harmless, plain
from rpsym.paper.tex.sources import root_of
from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError

Level = Literal["error", "warning", "note"]
RULES: dict[str, tuple[Level, str]] = {
    "refuted": ("error", "A counterexample meets all that is stated, and the step fails at it."),
    "not-refuted": ("error", "A step that is meant to be false has no counterexample."),
    "suspect": ("warning", "The step is probably a slip, but something in its context is uncertain."),
    "undecided": ("note", "The step is not proved."),
    "unusable": ("error", "A file could not be checked."),
}


class Annotation(NamedTuple):
    """`file` is from the top of the repository. `subject` stays the same when lines move."""

    rule: str
    message: str
    file: str | None
    line: int | None
    column: int | None = None
    subject: str = ""


def rule_of(result: StepResult) -> str:
    if not is_finding(result):
        return "undecided"
    return "not-refuted" if result.step.kind == "refute" else "suspect" if result.suspicion else "refuted"


def annotations(results: Sequence[DerivationResult], errors: Sequence[InputError], strict: bool) -> list[Annotation]:
    """Most links of a paper are undecided, so those are marked only if nothing less than a proof is accepted."""
    found = [Annotation("unusable", harmless(each.message), _in_repository(each.file), each.line) for each in errors]
    for result, given in ((step, each.document.file) for each in results for step in each.steps):
        step = result.step
        if step_status(result, strict) != Status.PASSED and (is_finding(result) or strict or not step.origin):
            subject = step.origin.typed if step.origin else step.name
            place = _in_repository(step.file), step.line, step.column
            found.append(Annotation(rule_of(result), details(result, given), *place, subject))
    # GitHub shows only the first few.
    return sorted(found, key=lambda each: ("error", "warning", "note").index(RULES[each.rule][0]))


def github_lines(results: Sequence[DerivationResult], errors: Sequence[InputError], strict: bool) -> Iterator[str]:
    if any(results):
        yield f"::notice title=rpsym::{_escaped(plain(total_lines(results, errors)))}"
    for each in annotations(results, errors, strict):
        level = RULES[each.rule][0].replace("note", "notice")
        properties = {"file": each.file, "line": each.line, "col": each.column, "title": f"rpsym: {each.rule}"}
        listed = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items() if value)
        yield f"::{level} {listed}::{_escaped(each.message)}"


def sarif_data(results: Sequence[DerivationResult], errors: Sequence[InputError], strict: bool) -> Data:
    rules = [
        {"id": name, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for name, (level, text) in RULES.items()
    ]
    seen, listed = Counter[str](), []
    for each in annotations(results, errors, strict):
        seen[subject := hashlib.sha256(ascii((each.file, each.subject)).encode()).hexdigest()[:32]] += 1
        listed.append(_sarif_result(each) | {"partialFingerprints": {"rpsym/v1": f"{subject}:{seen[subject]}"}})
    run = {
        "tool": {"driver": {"name": "rpsym", "version": version("rpsym"), "rules": rules}},
        "invocations": [{"executionSuccessful": not errors}],
        "columnKind": "unicodeCodePoints",
        "results": listed,
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_result(each: Annotation) -> Data:
    # A viewer takes [text](target) for a link, and {0} for the place of an argument.
    text = each.message.replace("](", "] (").replace("{", "{{").replace("}", "}}")
    data: Data = {"ruleId": each.rule, "level": RULES[each.rule][0], "message": {"text": text}}
    if each.file:
        region = {"startLine": each.line or 1} | ({"startColumn": each.column} if each.column else {})
        artifact = {"uri": quote(os.fsencode(each.file))}
        data["locations"] = [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]
    return data


def _in_repository(file: str | None) -> str | None:
    """From the top of the git work tree that holds the working folder, or else from that folder."""
    return file and Path(os.path.relpath(os.path.realpath(file), root_of(Path("file")))).as_posix()


def _escaped(text: str, more: str = "") -> str:
    return "".join(f"%{ord(each):02X}" if each in f"%\r\n{more}" else each for each in text)
