"""Constants and functions of numbers that a paper need not define: pi, the sigmoid, the softmax and tanh."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.syntax.standard import PARAMETERS, is_softmax, plain
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.paper.tex.tokens import joined
from rpsym.terms import analysis
from rpsym.terms import nodes as n
from rpsym.terms.build import Sum
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import GAMMA, Call
from rpsym.terms.traversal import spare_index

_PI = r"\\pi(?![a-z_])"
_AS_NUMBER = re.compile(rf"\d ?{_PI}|\d/{_PI}|\\sqrt\{{{_PI}|{_PI}(\^2)?(/|\}}\{{)\d|\d\}}\{{{_PI}|N\}}?\(")
_AS_SYMBOL = re.compile(rf"1-{_PI}|{_PI}-1|_\{{{_PI}\}}|{_PI}\(\w[,|)\\]")
# In the text of a sentence, @ stands for a formula that starts with the letter.
_NAME = r"(logistic sigmoid|sigmoid|logistic(?= function| link))( function| link| activation| nonlinearity)*"
_SIGMOID = re.compile(rf"@ (is |be |denotes? |for |, |\( )?the (standard |usual )?{_NAME}|\bthe {_NAME} (, )?@")
_KIND = r"(symmetric |positive (semi ?)?definite |reproducing |mercer )+kernel|covariance (function|kernel)"
_SYMMETRIC = re.compile(rf"@ (is|be|denotes?) ((a|the) ({_KIND})|a metric)\b|\b({_KIND})( function)? @")
_DIRECTED = re.compile(
    r"\b(not|non|quasi|cross|skew|anti|between|asymmetric|complex|hermitian|valued|performance|evaluation|such as"
    r"|bandwidth|derivative|divergence|function of)\b"
)
_AMONG_OTHERS = re.compile(r"\b(such as|e g|example|instance|like|or|not|tanh|relu|scaled|temperature)\b")


def is_pi(scope: Scope) -> bool:
    """Whether some formula uses it as the number is used, as in 2\\pi, and nothing in force treats it as a symbol."""
    statements = (scope.link, *scope.about([r"\pi"]))
    if any(spell(each.left) == r"\pi" or _AS_SYMBOL.search(each.typed) for each in statements):
        return False
    return any(_AS_NUMBER.search(each.typed) for each in statements)


def sigmoid(reading: State, head: Name, arguments: Sequence[Term]) -> Term | None:
    """The call of a function that is named so, or of a sigma that the paper last called so."""
    if len(arguments) != 1 or head.typed in reading.scope.link.setting.declared.spelled:
        return None
    if plain(head.typed).lower() in ("sigmoid", "expit"):
        return entrywise(reading, analysis.sigmoid, arguments[0])
    about = reading.scope.about([head.text]) if head.typed == r"\sigma" else ()
    said = next((each for each in about if _is_named(each) and (each.renews or _SIGMOID.search(_text(each)))), None)
    if said is None or not _SIGMOID.search(_text(said)) or _AMONG_OTHERS.search(_text(said)):
        return None
    value = entrywise(reading, analysis.sigmoid, arguments[0])
    reading.unfolded |= {said: None} if value is not None else {}
    return value


def softmax(reading: State, tree: Tree, context: Context) -> Term | None:
    """The softmax of a column, in an exact reading."""
    if not (reading.exact and is_softmax(tree)):
        return None
    z = reading.shapes.settled(reading.term(tree.parts[1], context))
    if z.is_scalar or z.shape[1] != 1:
        return None
    i = spare_index(z.shape[0], z)
    j = spare_index(z.shape[0], z, i)
    return n.Entries(n.Apply("exp", z[i]) / Sum(n.Apply("exp", z[j]), j), (i,))


def note_logarithm(reading: State, head: Name, value: Term) -> None:
    """A logarithm to the base 2 or 10 is a multiple of the natural one."""
    base = re.fullmatch(r"log_(2|10)", plain(head.typed))
    if base and isinstance(value, Call) and value.is_scalar and value.args[-1].is_scalar:
        reading.note(n.Compare("=", value, n.Apply("log", value.args[-1]) / n.Apply("log", n.as_term(int(base[1])))))


def note_beta(reading: State, head: Name, value: Term) -> None:
    """B(a, b), where a sentence that has the letter speaks of the beta function."""
    if not (head.typed in ("B", r"\mathrm{B}") and isinstance(value, Call) and value.name.endswith(PARAMETERS)):
        return
    about = (x for x in reading.scope.about([head.text]) if x.left and x.left[0].text == head.text)
    said = next((x for x in about if re.search("(?<!of )the beta function", " ".join(x.setting.prose))), None)
    if said and all(each.is_scalar for each in (value, *value.args)):
        a, b, total = (Call(GAMMA, (x,)) for x in (*value.args, value.args[0] + value.args[1]))
        reading.derived.setdefault(n.Compare("=", value, a * b / total), said)


def note_symmetry(reading: State, head: Name, value: Term) -> None:
    """k(x, y), where the last sentence on the letter calls it a kernel or a metric, and none a kernel of moves."""
    if not (isinstance(value, Call) and value.is_scalar and value.name.endswith(PARAMETERS)):
        return
    *scripts, a, b = value.args
    about = [x for x in reading.scope.about([head.text]) if x.role in ("mention", "aside") and x.left]
    own = [x for x in about if spell(x.left[:1]) == head.typed]
    said = next((x for x in own if _SYMMETRIC.search(_text(x, head.text))), None)
    said = None if said and any(x.renews and said.precedes(x) for x in own) else said
    words = " ".join((*said.setting.prose, *reading.scope.link.setting.prose)) if said else ""
    if said and a.shape == b.shape and str(a) > str(b) and not _DIRECTED.search(words):
        reading.derived.setdefault(n.Compare("=", value, replace(value, args=(*scripts, b, a))), said)


def _is_named(statement: Statement) -> bool:
    return statement.role in ("mention", "aside") and bool(re.fullmatch(r"\\sigma(\(\\?\w+\))?", spell(statement.left)))


def _text(statement: Statement, letter: str = r"\sigma") -> str:
    parts = statement.setting.sentence.parts if statement.setting.sentence else ()
    return " ".join(
        part if isinstance(part, str) else "@" if joined(part.tokens).lstrip().startswith(letter) else "#"
        for part in parts
    )


def entrywise(reading: State, function: Callable[[Term], Term], term: Term) -> Term | None:
    """The function of a number, or in an exact reading of each entry of a column."""
    if term.is_scalar:
        return function(term)
    if term.shape[1] != 1 or not reading.exact:
        return None
    i = spare_index(term.shape[0], term)
    return n.Entries(function(term[i]), (i,))
