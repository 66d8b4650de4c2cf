"""Names that depend on a letter without showing it, as a loss or a normalising constant does on the parameters."""

from __future__ import annotations

import re
from dataclasses import replace

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts import naming
from rpsym.paper.structure.outline import Sentence
from rpsym.paper.syntax import standard
from rpsym.paper.syntax.notation import ACRONYMS
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.paper.tex.tokens import joined
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call
from rpsym.terms.traversal import walk

_CONSTANT = re.compile(r"@ is (a|some) constant( , #| and #|$)")
_DEPENDING = re.compile(r"\b(function of|depend(s|ing)? on)\b")
_SOLVING = re.compile(r"\b(solves?|solution)\b.* equation")
_OUTCOME = re.compile(
    r"\b(is|be|denotes?) the (\w+ )?((?P<normaliser>normali[sz]\w+ (constant|factor)|partition function)"
    r"|output|prediction|solution)\b"
)
_MOVING = re.compile(r"trajector|\bpath|varying|drift|\bmov(es|ing)|track|conjugate|\bwave|over time")
_SLOPE = re.compile(r"\\nabla|\\partial|\\prime\}\(|\\frac\{(d|\\mathrm\{d\})")


def said_to_vary(reading: State, use: Name, context: Context) -> list[Term]:
    """The bound letters that a sentence such as "R is a function of w" or "u solves it" makes the name depend on."""
    hidden = context.moving - {each.text for each in names_in(use)}
    subjects = (
        (x for x in context.scope.about([use.text]) if x.is_subject or (x.role, x.cue) == ("mention", "where"))
        if hidden
        else ()
    )
    letters: set[str] = set()
    # Under a sum or an integral, what depends on the parameters of a model is a constant.
    moved = any(str(x) != typed for typed, x in context.bound.items() if typed in hidden)
    moved |= bool(hidden and context.unfolding and _SLOPE.search(reading.scope.link.typed))
    is_parameter = context.differentiating or (bool(context.unfolding) and moved)
    for sentence in (x.setting.sentence for x in subjects if spell(x.left) == use.typed and x.setting.sentence):
        if _is_called_constant(sentence, use):
            continue
        if _DEPENDING.search(" ".join(sentence.words)) and "not" not in sentence.words:
            letters |= {y for x in context.scope.about(hidden) if x.setting.sentence is sentence for y in x.letters}
        elif context.differentiating and _SOLVING.search(" ".join(sentence.words)):
            letters |= hidden
        elif is_parameter and (found := _OUTCOME.search(" ".join(sentence.words))):
            letters |= {x for x in hidden if not (found["normaliser"] and standard.bare_letter(x) in ("x", "y", "z"))}
    if hidden and _is_starred_function(use, context) and _may_move(use, context):
        letters |= hidden
    is_loss = use.text == r"\mathcal{L}" or standard.plain(use.text) in ACRONYMS
    letters |= hidden if is_parameter and is_loss and not use.indices[1:] else set()
    return [x for typed, x in sorted(context.bound.items()) if typed in letters & hidden and isinstance(x, Term)]


def _is_called_constant(sentence: Sentence, name: Name) -> bool:
    """Whether its own clause calls it a constant and says no more, whatever the other clauses say."""
    texts = (x if isinstance(x, str) else "@" if joined(x.tokens) == name.typed else "#" for x in sentence.parts)
    return bool(_CONSTANT.search(" ".join(texts)))


def is_lost(parameter: Tree, argument: Term, body: Term) -> bool:
    """Whether another value for the parameter leaves no trace in a body whose names may depend on it unseen."""
    if not isinstance(parameter, Name) or standard.plain(parameter.typed) == standard.plain(str(argument)):
        return False
    parts = list(walk(body))
    is_shown = argument in parts or (
        bool(argument.free) and set(argument.free) <= set(body.free) and not parameter.parts
    )
    return not is_shown and any(isinstance(x, n.Symbol | Call) for x in parts)


def may_overlap(a: str, b: str) -> bool:
    """Whether two names of one letter may share a member, as x_{1:t} and x_t do, and x_{1:t-1} and x_t do not."""
    spans = [re.sub("[{} ]", "", each.partition("_")[2]).split(":") for each in (a, b)]
    if a == b or max(map(len, spans)) != 2:
        return False
    if not all(each[0] for each in spans):
        return True
    return not any(_is_before(one[-1], other[0]) for one, other in (spans, spans[::-1]))


def _is_before(a: str, b: str) -> bool:
    first, second = (re.fullmatch(r"([a-zA-Z]?)([+-]?\d{1,6})?", each) for each in (a, b))
    return bool(first and second and first[1] == second[1] and int(first[2] or 0) < int(second[2] or 0))


def entry_of_argument(reading: State, member: Name, context: Context) -> Name | None:
    """The v_i that a w_i stands for in f(v), where the formula for f(w) shows w only by such members, under sums."""
    argument = context.bound.get(member.text)
    if not (context.unfolding and isinstance(argument, n.Symbol)) or reading.exact or context.differentiating:
        return None
    if (
        context.twins
        or member.mark
        or not member.parts
        or not all(x.typed in context.bound for x in names_in(member)[1:])
    ):
        return None
    head = next((x[0] for value, x in reading.uses.items() if reading.shapes.settled(value) == argument), None)
    if head is None or head.parts or head.mark or head.typed != head.text or head.text == member.text:
        return None
    pieces = [x for each in context.unfolding for x in inside(each.right) if x.kind == "name"]
    own = [x for x in pieces if x.text == member.text]
    if not all(x.sub and x.sub[0].text in context.bound for x in own):
        return None
    reading.entered.add((member.text, argument))
    return replace(member, text=head.text, typed=member.typed.replace(member.text, head.text, 1))


def is_limit(name: Name, context: Context) -> bool:
    """Whether it is the x^* beside an x(t), and stays where it is."""
    return context.differentiating and _is_starred_function(name, context) and not _may_move(name, context)


def _is_starred_function(name: Name, context: Context) -> bool:
    return name.mark in ("*", r"\star") and context.setting.notation.is_called(name.key)


def _may_move(name: Name, context: Context) -> bool:
    texts = naming.texts_on(context.scope, frozenset([name.text]))
    return any(map(_MOVING.search, texts)) or (context.differentiating and not context.setting.notation.is_real)
