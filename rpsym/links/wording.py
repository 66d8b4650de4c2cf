"""The sentences that explain a verdict on a link, with formulas in the paper's own notation."""

from collections.abc import Sequence
from contextlib import suppress

from rpsym.check.corrections import Correction
from rpsym.links.suspicion import Mend
from rpsym.paper.facts.statement import Statement
from rpsym.records.evidence import Value
from rpsym.records.results import StepResult
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.typeset.printer import latex

_LONGEST = 160


def typed(term: n.Term) -> str:
    shown = str(term)
    with suppress(InputError):
        shown = latex(term)
    return shown if len(shown) <= _LONGEST else f"{shown[: _LONGEST // 2]} ... {shown[-_LONGEST // 2 :]}"


def mend(found: Mend) -> str:
    edit = found.edit
    old, new = edit.place.term, edit.new
    # A lone letter or number is shown with what stands around it.
    around, is_lone = edit.place.around, old.node_count < 4 + (edit.place.role == "index")
    where = f" in ${typed(around)}$" if is_lone and isinstance(around, n.Term) else ""
    result = "solve the line before it" if found.view.solves else "hold"
    if edit.factor is not None:
        remedy = f"multiplied by ${typed(edit.factor)}$, the link would {result}"
        return f"${typed(old)}${where} looks off by a factor: {remedy}."
    if edit.kind == "sign":
        return f"the sign of ${typed(old)}${where} looks wrong: with the other sign, the link would {result}."
    return f"${typed(old)}${where} looks wrong: with ${typed(new)}$ in its place, the link would {result}."


def unless(words: str, refuted: StepResult) -> str:
    values = refuted.counterexample.values if refuted.counterexample else ()
    shown = ", ".join(f"{x.name} = {_value(value)}" for x, value in values)
    where = f" at {shown}" if 0 < len(shown) <= _LONGEST else ""
    return f'it fails{where}, unless the words "{words}" restrict it. If they do, say how with `% rpsym assume`.'


def _value(value: Value) -> str:
    rows = "; ".join(" ".join(map(str, row)) for row in value)
    return rows if len(value) == len(value[0]) == 1 else f"[{rows}]"


def opposite(conditions: Sequence[n.Relation], has_premises: bool) -> str:
    where = " and ".join(str(each) for each in conditions if isinstance(each, n.Compare))
    how = "follows from what the paper states" if has_premises else "holds" if where else "holds always"
    return f"the opposite inequality {how}{f' if {where}' if where else ''}. Turning the sign round would mend it."


def depends(meanings: str, decided: bool) -> str:
    outcome = "follows under one reading, but was not proved" if decided else "fails under one reading, but may hold"
    return f"it {outcome} with {meanings}. Say in the paper which is meant."


def unless_meant(meanings: str) -> str:
    return f"it fails under one reading, and its shapes do not agree with {meanings}. Check the algebra."


def source(statement: Statement) -> str:
    return f"the paper's own claim at line {statement.place.line}"


def borrowed(statement: Statement) -> str:
    return f"the paper's statement at line {statement.place.line}, taken to hold here"


def apart(edit: Correction | None) -> str:
    action = edit and edit.described(lambda term: f"${typed(term)}$")
    remedy = f"The link would hold if you {action}." if action else "Check the algebra."
    return (
        "its two sides are formulas in the same quantities, and they differed in every instance that was tried. "
        f"{remedy} If a fact ties those quantities together, state it with `% rpsym assume`."
    )
