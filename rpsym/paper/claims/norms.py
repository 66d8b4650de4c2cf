"""Norms and inner products, whose subscripts mean one thing on a vector and another on a matrix."""

from __future__ import annotations

import re

from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms
from rpsym.paper.facts.conventions import BARE_NORM, END_NORMS, OTHER, TWO_NORM
from rpsym.paper.infer.kinds import MATRIX, SCALAR
from rpsym.paper.syntax.pieces import inside, outside, spell
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.terms import nodes as n
from rpsym.terms.analysis import vec
from rpsym.terms.build import norm, oo
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT

_FROBENIUS = ("f", "fro", "frob", "hs")
_SPECTRAL = ("op", "sp", "spec", r"2\to2")
_NUCLEAR = ("*", r"\star", "nuc", "tr")
_ENDS = {"1": 1, r"\ell_1": 1, r"\infty": oo, r"\ell_\infty": oo}
_BELOW_ONE = r"((<|\\le) 1|\\in .*[(\[]0,.*|(=|<|\\le) (0\..*|.*(/|frac).*))"
# Letters that stand for functions and densities.
_FUNCTIONS = (*"fghpq", r"\phi", r"\varphi", r"\psi", r"\rho", r"\mu", r"\nu", r"\pi")


def normed(reading: State, tree: Tree, context: Context) -> Term:
    """A norm or an inner product, which its subscript may weigh by a matrix."""
    count, shapes = 1 + (tree.kind == "inner"), reading.shapes
    terms = [reading.term(part, context) for part in tree.parts[:count]]
    label = plain(tree.text).lower() if r"\mathcal" not in tree.text else tree.text
    vector = 1 in terms[0].shape
    if forms.enclosure((r"\|", r"\langle")[count - 1], tree.text) in reading.scope.facts.forms:
        shown = rf"\|{SLOT}\|" if count == 1 else rf"\langle {SLOT},{SLOT}\rangle"
        return reading.opaque(f"{shown}_{{{tree.text}}}", terms, n.SCALAR, forms.OWN, *["nonnegative"] * (count == 1))
    weight = (
        _weight(reading, tree.parts[count], context)
        if tree.parts[count:] and terms[0].shape[1] == 1 != terms[0].shape[0]
        else None
    )
    if weight is not None:
        value = shapes.multiply([n.Transpose(terms[0]), weight, terms[-1]])
        return value if count == 2 else n.Apply("sqrt", value)
    if label in _FROBENIUS or (label in ("", "2", r"\ell_2") and (vector or count == 2)):
        return shapes.inner(*terms) if count == 2 else n.Apply("norm", terms[0])
    if count == 1 and not terms[0].is_scalar:
        known = (_of_vector if vector else _of_matrix)(reading, tree, label, terms[0], context)
        if known is not None:
            return known
    # The subscript is part of the name, and the bound letters in it are further arguments.
    bound = [
        reading.symbols.number(each, context)
        for part in tree.parts[count:]
        for each in names_in(part)
        if each.typed in context.bound
    ]
    script = f"_{{{tree.text or '2' * vector}}}"
    if count == 2:
        return reading.opaque(
            rf"\langle {SLOT},{SLOT}\rangle{script}", [*terms, *bound], n.SCALAR, outside("this inner product")
        )
    why = outside(f"this norm with the subscript {tree.text}" if label else "this norm")
    # Below 1, a subscript makes no norm.
    letters = re.findall(r"\\[a-zA-Z]+|[a-zA-Z]", tree.text)
    stated = (each.typed for each in reading.scope.about(letters))
    below = rf"({'|'.join(map(re.escape, letters))}) {_BELOW_ONE}"
    small = bool(re.search(r"(?<!\d)0", tree.text)) or any(re.fullmatch(below, each) for each in stated)
    return reading.opaque("{}" * small + rf"\|{SLOT}\|{script}", [*terms, *bound], n.SCALAR, why, "nonnegative")


def _of_vector(reading: State, tree: Tree, label: str, term: Term, context: Context) -> Term | None:
    if label not in _ENDS or any(_may_be_function(reading, each, context) for each in names_in(tree.parts[0])):
        return None
    return norm(term if term.shape[1] == 1 else n.Transpose(term), _ENDS[label])


def _may_be_function(reading: State, name: Name, context: Context) -> bool:
    """The norms of functions and of random variables compare in other ways than those of vectors do."""
    if reading.symbols.declared_kind(name, context) or reading.labels.how[name.key] == "stated":
        return False
    if reading.labels.chosen.get(name.key) == SCALAR:
        return False
    said = (
        each.quality in ("function", "random") or each.role == "declaration"
        for each in reading.symbols.stated(name, name.key)
    )
    return any(said) or name.text in _FUNCTIONS or context.setting.notation.is_called(name.key)


def _of_matrix(reading: State, tree: Tree, label: str, term: Term, context: Context) -> Term | None:
    scope, says = reading.scope, reading.scope.facts.says
    if label in _SPECTRAL or (label == "2" and _has_frobenius(reading) and TWO_NORM not in scope.facts.conventions):
        return norm(term, 2)
    if label in ("", "2"):
        meaning = scope.meaning(TWO_NORM if label else BARE_NORM, context.setting)
        return None if meaning == OTHER else norm(term, (2, "fro")[meaning])
    if label in _NUCLEAR and (not says(["dual"]) or says(["nuclear"]) or label.isalpha()):
        return norm(term, "nuc")
    if label == "max":
        return norm(vec(term), oo)
    if label in _ENDS:
        meaning, order = 1 if r"\ell" in label else scope.meaning(END_NORMS, context.setting), _ENDS[label]
        return norm(term, "nuc" if order == 1 else 2) if meaning == 2 else norm(vec(term) if meaning else term, order)
    return None


def _has_frobenius(reading: State) -> bool:
    """Whether the link has another sign for that norm."""
    link = reading.scope.link
    bars = (piece for piece in inside((*link.left, *link.right)) if piece.is_sign(r"\|", "|"))
    return any(plain(spell(piece.sub)).lower() in _FROBENIUS for piece in bars)


def _weight(reading: State, tree: Tree, context: Context) -> Term | None:
    """A subscript that is a matrix. A capital there may as well name a space."""
    name = tree.parts[0] if tree.kind in ("power", "product") else tree
    if not isinstance(name, Name) or name.text.startswith((r"\mathcal", r"\mathrm", r"\mathscr", r"\mathbb")):
        return None
    kind = reading.symbols.declared_kind(name, context)
    if not kind and reading.labels.shown_matrix(name):
        reading.labels.chosen[name.key] = kind = MATRIX
    try:
        weight = reading.term(tree, context) if kind & MATRIX else None
    except Inexact:
        raise
    except InputError:
        return None
    return None if weight is None or 1 in weight.shape else weight
