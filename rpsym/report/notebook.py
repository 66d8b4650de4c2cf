"""Derivations and results as Markdown with mathematics, for Jupyter, and as text, for a Python prompt."""

import re
from collections.abc import Sequence

from rpsym.document import Document, Prose, Step
from rpsym.evidence import Counterexample, Value
from rpsym.results import StepResult
from rpsym.terms.nodes import Node, Relation
from rpsym.typeset.printer import latex
from rpsym.typeset.words import marked


def as_markdown(document: Document, results: Sequence[StepResult] = ()) -> str:
    found = {result.step: result for result in results}
    paragraphs = [f"### {_words(document.title)}"]
    assumed: tuple[Relation, ...] = ()
    for item in document.items:
        if isinstance(item, Prose):
            paragraphs.append("".join(map(_part, item.parts)))
            continue
        if item.hypotheses != assumed:
            assumed = item.hypotheses
            paragraphs.append(f"Hypotheses: {', '.join(map(_part, assumed)) or 'none'}.")
        paragraphs.append(step_as_markdown(item, found.get(item)))
    return "\n\n".join(paragraphs)


def step_as_markdown(step: Step, result: StepResult | None = None) -> str:
    heading = f"**{_plain(step.name)}**" + (f": {result.verdict}" if result else "")
    paragraphs = [heading + (f" ({_words(step.why)})" if step.why else "")]
    if step.relation is not None:
        paragraphs.append(f"$${latex(step.relation)}$$")
    if result and result.conditions:
        paragraphs.append(f"Provided that {', '.join(map(_part, result.conditions))}.")
    if result and (example := result.counterexample):
        point = ", ".join(f"${latex(symbol)} = {_matrix(value)}$" for symbol, value in example.values)
        sides = " and ".join(f"${_matrix(side)}$" for side in _sides(example))
        paragraphs.append(f"Counterexample: {point or 'as it stands'}{sides and f', which gives {sides}'}.")
    elif result and result.reason:
        paragraphs.append(_plain(result.reason))
    return "\n\n".join(paragraphs)


def as_text(document: Document, results: Sequence[StepResult] = ()) -> str:
    found = {result.step: result for result in results}
    lines = [document.title]
    assumed: tuple[Relation, ...] = ()
    for step in document.steps:
        if step.hypotheses != assumed:
            assumed = step.hypotheses
            lines.append(f"hypotheses: {', '.join(map(str, assumed)) or 'none'}")
        lines += step_as_text(step, found.get(step)).splitlines()
    return "\n  ".join(lines)


def step_as_text(step: Step, result: StepResult | None = None) -> str:
    lines = [f"{step.name}{f' ({result.verdict})' if result else ''}: {step.unread or step.relation}"]
    if result and result.conditions:
        lines.append(f"provided that {', '.join(map(str, result.conditions))}")
    if result and (example := result.counterexample):
        point = ", ".join(f"{symbol} = {_rows(value)}" for symbol, value in example.values)
        sides = " and ".join(map(_rows, _sides(example)))
        lines.append(f"counterexample: {point or 'as it stands'}{sides and f', which gives {sides}'}")
    elif result and result.reason:
        lines.append(result.reason)
    return "\n  ".join(lines)


def _sides(example: Counterexample) -> list[Value]:
    return [side for side in (example.lhs, example.rhs) if side is not None]


def _rows(value: Value) -> str:
    shown = "; ".join(", ".join(map(str, row)) for row in value)
    return shown if len(value) == len(value[0]) == 1 else f"[{shown}]"


def _matrix(value: Value) -> str:
    shown = r" \\ ".join(" & ".join(map(str, row)) for row in value)
    return shown if len(value) == len(value[0]) == 1 else rf"\begin{{pmatrix}} {shown} \end{{pmatrix}}"


def _part(part: str | Node | tuple[Step, ...]) -> str:
    if isinstance(part, tuple):
        return f"**{_plain(part[0].chain or part[0].name)}**"
    return _words(part) if isinstance(part, str) else f"${latex(part)}$"


def _words(text: str) -> str:
    return marked(text, _plain, str)


def _plain(text: str) -> str:
    """Character references are text to Markdown and to HTML alike. A span hides a dollar sign from MathJax."""
    shown = re.sub(r"[\\`*_{}\[\]<>&#|~$]", lambda sign: f"&#{ord(sign[0])};", re.sub(r"\s+", " ", text))
    return shown.replace("&#36;", "<span>&#36;</span>")
