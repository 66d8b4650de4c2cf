"""The smoothness and the convexity that a paper or a comment gives to a function without a definition."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms
from rpsym.paper.facts.regularity import APPEAL, IRREGULAR, QUALITIES
from rpsym.paper.facts.statement import Statement
from rpsym.paper.infer.spaces import said_by
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call


@dataclass
class Regularity:
    """Each quality with its constant, if it has one."""

    qualities: dict[str, Term | None] = field(default_factory=dict)
    sources: list[Statement] = field(default_factory=list)


def qualities_of(f: Function) -> dict[str, Term | None]:
    constants = {"smooth": f.smooth, "strongly convex": f.strongly_convex, "lipschitz": f.lipschitz}
    return {**dict.fromkeys(sorted(f.flags)), **{key: each for key, each in constants.items() if each is not None}}


def regularity(reading: State, call: Call) -> Regularity:
    """Of the function that the call applies. In "f_i is L_i-smooth", the constant takes the index of the call."""
    found = Regularity()
    use = next((use for each, use in reading.uses.items() if isinstance(each, Call) and each.name == call.name), None)
    if use is None or not call.is_scalar or len(call.args) != call.indices_count + 1:
        return found
    head, _, _, context = use
    if declared := reading.scope.link.setting.declared.functions.get(head.template):
        return Regularity(qualities_of(declared))
    if forms.enclosure(r"\|", "") in reading.scope.facts.forms:
        return found
    stated = list(reading.symbols.stated(head, head.key))
    # To call it nonconvex or nonsmooth takes back what earlier sentences said.
    denial = next((each for each in stated if each.quality == IRREGULAR), None)
    if _is_known_otherwise(reading.scope.about([head.text]), head.text):
        stated = [each for each in stated if each.cue != APPEAL]
    for statement in sorted(stated, key=lambda each: each.cue == APPEAL):
        if denial and statement.precedes(denial) and statement.setting.sentence is not denial.setting.sentence:
            continue
        subject = reading.evidence.tree(statement, statement.left)
        if statement.quality not in QUALITIES or statement.quality in found.qualities or said_by(statement):
            continue
        if not isinstance(subject, Name) or not all(isinstance(each, Name) for each in subject.indices):
            continue
        indices = dict(zip((each.text for each in subject.indices), call.args[: call.indices_count], strict=False))
        with suppress(InputError):
            constant = None
            if statement.right:
                inner = reading.under(statement, context).binding(indices)
                tree = reading.evidence.tree(statement, statement.right, frozenset(indices))
                reading.prepare(tree, r"\ge", Tree("number", "1"), inner)
                constant = reading.term(tree, inner)
            if constant is None or constant.is_scalar:
                found.qualities[statement.quality] = constant
                found.sources.append(statement)
    return found


def _is_known_otherwise(statements: Sequence[Statement], letter: str) -> bool:
    """An appeal to a property may be the slip, if the function has a formula or is called the opposite."""
    own = [each for each in statements if each.left and each.left[0].text == letter]
    words = {word for each in own if each.setting.sentence for word in each.setting.sentence.words}
    return any(each.role == "definition" for each in own) or bool(words & {"concave", "nonconvex", "non", "nonsmooth"})
