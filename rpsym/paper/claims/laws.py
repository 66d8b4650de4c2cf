"""Normal laws as papers write them, and what else the paper says about what is random."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.shapes import ZERO
from rpsym.paper.claims.state import State
from rpsym.paper.facts.conventions import SPREAD
from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.paper.tex.vocabulary import EXPECTATIONS
from rpsym.terms import nodes as n
from rpsym.terms.declare import law
from rpsym.terms.errors import InputError

_CONDITIONING = ("conditionally", "conditional", "conditioning", "conditioned")
_PARTLY = ("given", "respect", "over", "holding", "fixed", "condition")
_DEVIATION = re.compile(r"\b(deviation|std|sd)\b")
_ALTERING = re.compile(r"precision|inverse covariance|truncated|with probability|otherwise|mixture")
_MUTUAL = re.compile(r"\bindependent(ly)?\b(?! (of|from|across|over)\b)|independent(ly)? (of|from) (each|one) ")
_TIED = re.compile(r"\b(not|no|correlated|correlation|conditional|conditionally|conditioned|given)\b")
_DERIVED = re.compile(r"function of|\bdepends?\b|estimator|estimate\b|eigenvector|singular vector|minimi[sz]er")


def normal(reading: State, tree: Tree, shape: n.Shape | None, context: Context) -> tuple[n.Shape, n.Law]:
    """The shape and the law of N(mean, covariance)."""
    if tree.kind != "call" or not tree.parts[0].text.rstrip("}").endswith("N") or len(tree.parts) != 3:
        raise InputError("this is not a law that rpsym knows. Write one such as N(0, \\sigma^2 I_n).")
    reading.prepare(tree.parts[2], "=", tree.parts[2], context)
    mean, spread = (reading.term(part, context) for part in tree.parts[1:])
    rows = shape[0] if shape else spread.shape[0] if mean == ZERO else mean.shape[0]
    if rows != 1:
        spread = reading.shapes.alike((n.Eye(rows), spread), "compare")[1]
        reading.shapes.unify([(rows, mean.shape[0])])
        mean, spread, rows = reading.shapes.settled(mean), reading.shapes.settled(spread), reading.shapes.size(rows)
    var, cov = spread, None
    match spread:
        case n.Eye():
            var = n.as_term(1)
        case n.Mul(n.Eye(), scale) | n.Mul(scale, n.Eye()):
            var = scale
        case _ if not spread.is_scalar:
            var, cov = n.as_term(1), spread
    centred = mean == ZERO or isinstance(mean, n.Zeros)
    return (rows, 1), law("gaussian", (rows, 1), var=var, mean=None if centred else mean, cov=cov)


def has_law(reading: State, symbol: n.Term, tree: Tree, context: Context) -> bool:
    try:
        return isinstance(symbol, n.Symbol) and normal(reading, tree, symbol.shape, context) == (
            symbol.shape,
            symbol.law,
        )
    except InputError:
        return False


def stated(reading: State, name: Name, value: n.Term, context: Context) -> n.Term:
    """In an exact reading, a symbol has the normal law that the paper gives it."""
    if not (reading.exact and isinstance(value, n.Symbol)) or value.law or value.flags or name.indices:
        return value
    for statement in context.scope.about([name.text]):
        if statement.sign.text == r"\sim" and statement.role == "declaration" and spell(statement.left) == name.typed:
            with suppress(InputError):
                own = replace(context, setting=statement.setting, bound={})
                tree = reading.evidence.tree(statement, statement.right)
                if name.text not in letters_of(statement.right) and is_as_typed(statement, context):
                    chosen = normal(reading, tree, value.shape, own)[1]
                    reading.unfolded[statement] = None
                    reading.laws[value.name] = statement
                    return reading.shapes.settled(replace(value, law=chosen))
            break
    return value


def is_as_typed(law: Statement, context: Context) -> bool:
    """Whether no word alters the law, or gives its second parameter another meaning."""
    text = " ".join(law.setting.prose)
    other = _DEVIATION.search(text) or SPREAD in context.scope.facts.conventions
    is_plain = not other or bool(re.search(r"\^2|\^\{-", spell(law.right)))
    return is_plain and not (law.sign.scripted or _ALTERING.search(text))


def are_independent(reading: State, symbols: Sequence[n.Symbol]) -> bool:
    """Laws from comments are independent. One from the text is so if it is alone, or if its sentence says so."""
    random = {x.name for x in symbols if x.law}
    stated = {name: reading.laws[name] for name in random if name in reading.laws}
    pairs = {frozenset(spell(each.left) for each in pair) for pair in reading.scope.facts.independent}

    def is_apart(name: str, law: Statement) -> bool:
        text = " ".join(law.setting.prose)
        paired = all(frozenset((name, other)) in pairs for other in random - {name})
        return paired or bool(_MUTUAL.search(text) and not _TIED.search(text))

    return len(random) < 2 or all(is_apart(name, law) for name, law in stated.items())


def says_random(statement: Statement, letter: str) -> bool:
    """Whether a statement gives the letter a law, calls it random, or takes the mean of it alone."""
    if statement.sign.text == r"\sim" or statement.quality == "random":
        return any(piece.text == letter for piece in statement.left)
    words = statement.setting.prose
    if statement.is_subject and statement.left[0].text == letter:
        drawn = {"random", "normal", "uniform", "uniformly", "distributed", "variance"}.intersection(words)
        return bool(drawn) and (statement.cue in ("let", "") and bool({"be", "draw", "has", "is"} & set(words[:4])))
    averaged = bool(statement.left) and statement.left[0].text in EXPECTATIONS and not statement.left[0].sub
    return averaged and statement.role not in ("claim", "aim") and letters_of(statement.left[1:]) == {letter}


def seems_random(reading: State, symbol: n.Symbol, context: Context) -> bool:
    """Whether the paper treats a symbol as random, though its comment gives it no law."""
    names = context.setting.declared.names
    for letter in reading.symbols.letters.get(symbol.name, ()):
        for statement in context.scope.about([letter]):
            if says_random(statement, letter):
                return True
            if statement.head and statement.head.name.text == letter:
                used = (names.get(piece.text) for piece in inside(statement.right))
                if any(isinstance(each, n.Symbol) and each.law for each in used):
                    return True
    return False


def may_depend(reading: State, symbol: n.Symbol, context: Context) -> bool:
    """Whether a symbol may be computed from the noise, as an estimate is."""
    letters = reading.symbols.letters.get(symbol.name, frozenset())
    naming = (each for each in context.scope.about(letters) if each.role in ("mention", "declaration"))
    texts = (" ".join(each.setting.sentence.words) for each in naming if each.setting.sentence)
    return reading.symbols.how.get(symbol.name) != "declared" and (
        "hat" in symbol.name or any(map(_DERIVED.search, texts))
    )


def conditioned(reading: State, context: Context) -> list[Tree]:
    """What the sentence of a mean conditions on, as in "conditionally on X"."""
    sentence = context.setting.sentence
    words = set(sentence.words if sentence else ())
    if words.isdisjoint((*_CONDITIONING, *_PARTLY)):
        return []
    named = [each for each in context.scope.facts.beside(context.scope.link, 12, sentence) if each.role == "mention"]
    random = [each for each in named if getattr(context.setting.declared.names.get(spell(each.left)), "law", None)]
    if words.isdisjoint(_CONDITIONING):
        if random:
            raise InputError("the words say which symbols the mean is over.")
        return []
    return [reading.evidence.tree(each, each.left) for each in named]
