"""Norms and inner products, whose subscripts mean one thing on a vector and another on a matrix."""

from __future__ import annotations

import re
from contextlib import suppress

from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms, naming
from rpsym.paper.facts.conventions import BARE_NORM, END_NORMS, OTHER, TWO_NORM
from rpsym.paper.infer.kinds import MATRIX, SCALAR, is_capital
from rpsym.paper.syntax.names import STAR
from rpsym.paper.syntax.pieces import inside, outside, spell
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.paper.syntax.tree import inside as within
from rpsym.terms import nodes as n
from rpsym.terms.analysis import vec
from rpsym.terms.build import norm, oo
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, TOTAL, Call, Over

_OF_HILBERT = ("hilbert", "rkhs")
_INDEFINITE = ("minkowski", "lorentz", "lorentzian", "hyperboloid", "indefinite", "krein", "symplectic")
_SQUARE_INTEGRABLE = re.compile(r"(?:L|\\mathcal\{L\})[_^]2(?:\((.*)\))?")
# A pairing of two spaces, and a Hardy space.
_NO_PRODUCT = re.compile(r"\\times|\\infty|\*|^[^(]*,")
_SPACE = re.compile(r"[TB]V|[LC]\^[^-]*|[HW]\^(\w|\{\w,.*)")
_OF_SPACES = frozenset(("banach", "hilbert", "rkhs", "gauge"))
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
        if tree.parts[count:] and terms[0].shape[1] == 1 != terms[0].shape[0] and not _SPACE.fullmatch(tree.text)
        else None
    )
    if weight is not None:
        _note_weight(reading, weight)
    elif not any(each.typed in context.bound for part in tree.parts[count:] for each in names_in(part)):
        if (mean := _in_mean_square(reading, tree, terms)) is not None:
            return mean if count == 2 else n.Apply("sqrt", mean)
        weight = _gram(reading, tree, label, terms[0])
    if weight is not None:
        value = shapes.multiply([n.Transpose(terms[0]), weight, terms[-1]])
        return value if count == 2 else n.Apply("sqrt", value)
    if vector and count == 1 and not (label or terms[0].is_scalar) and _has_dual(reading):
        return reading.opaque(rf"\|{SLOT}\|_{{}}", terms, n.SCALAR, outside("a general norm"), "nonnegative")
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
    if label not in _ENDS:
        return None
    # One sign is one norm all through a link.
    alike = [each for each in _within_link(reading) if each.kind == "norm" and each.text == tree.text]
    names = (
        name
        for each in (tree, *alike)
        for name in names_in(each.parts[0])
        if name.key in reading.labels.chosen or each is tree
    )
    if any(_may_be_function(reading, each, context) for each in names):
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
    if label in _ENDS and any(_may_be_function(reading, each, context) for each in names_in(tree.parts[0])):
        return None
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


def _has_dual(reading: State) -> bool:
    """Beside its dual, a bare norm need not be Euclidean."""
    link, says = reading.scope.link, reading.scope.facts.says
    bars = (piece for piece in inside((*link.left, *link.right)) if piece.is_sign(r"\|"))
    is_starred = any(plain(spell(piece.sub)) in ("*", r"\star", r"\ast") for piece in bars)
    return is_starred and (says(["dual"]) or not says(["nuclear"]))


def _has_frobenius(reading: State) -> bool:
    """Whether the link has another sign for that norm."""
    link = reading.scope.link
    bars = (piece for piece in inside((*link.left, *link.right)) if piece.is_sign(r"\|", "|"))
    return any(plain(spell(piece.sub)).lower() in _FROBENIUS for piece in bars)


def _weight(reading: State, tree: Tree, context: Context) -> Term | None:
    """A subscript that is a matrix. A capital there may as well name a space."""
    name = tree.parts[0] if tree.kind in ("power", "product") else tree
    if not isinstance(name, Name) or re.search(r"\\math(cal|rm|scr|bb)", name.text):
        return None
    kind = reading.symbols.declared_kind(name, context)
    if not kind and naming.is_called(reading.scope, frozenset([name.text]), _OF_SPACES):
        return None
    is_shown = reading.labels.chosen.get(name.key) == MATRIX or _is_inverted(reading, name)
    if not kind and (is_shown or reading.labels.shown_matrix(name)):
        reading.labels.chosen[name.key] = kind = MATRIX
    try:
        weight = reading.term(tree, context) if kind & MATRIX else None
    except Inexact:
        raise
    except InputError:
        return None
    return None if weight is None or 1 in weight.shape else weight


def _within_link(reading: State) -> list[Tree]:
    link = reading.scope.link
    with suppress(InputError):
        return [part for side in (link.left, link.right) for part in within(reading.evidence.tree(link, side))]
    return []


def _is_inverted(reading: State, name: Name) -> bool:
    """Whether some norm of the link has the inverse of this capital beneath it."""
    scripts = (each.parts[-1] for each in _within_link(reading) if each.kind in ("norm", "inner") and each.text)
    inverses = (each.parts[0] for each in scripts if each.kind == "power" and each.parts[1].kind == "negative")
    is_open = reading.labels.chosen.get(name.key, MATRIX) == MATRIX and is_capital(name.text)
    return is_open and any(isinstance(each, Name) and each.key == name.key for each in inverses)


def _note_weight(reading: State, weight: Term) -> None:
    """The norm exists only if its weight is semidefinite."""
    match weight := reading.shapes.square(weight):
        case n.Apply("inv", n.Symbol() | Call() as matrix) if "pd" not in matrix.flags:
            reading.weights.append(n.Property("pd", matrix))
        case n.Symbol() | Call() if "psd" not in weight.flags:
            reading.weights.append(n.Property("psd", weight))


def _gram(reading: State, tree: Tree, label: str, vector: Term) -> Term | None:
    """The few vectors of a link span a space of finite dimension, in which any inner product is that of a matrix."""
    if reading.exact or vector.is_scalar or vector.shape[1] != 1 or label in ("", "2", r"\ell_2", *_FROBENIUS):
        return None
    is_paired = any(each.kind == "inner" and each.text == tree.text for each in (tree, *_within_link(reading)))
    is_named = re.match(r"(\\mathcal\{H\}|H)(?![a-z])", tree.text) and reading.scope.facts.says(_OF_HILBERT)
    if not (is_paired or is_named or _SQUARE_INTEGRABLE.match(tree.text)) or _NO_PRODUCT.search(tree.text):
        return None
    # An adjoint is the transpose in the standard inner product only.
    if reading.scope.facts.says(_INDEFINITE) or any(each.text == STAR for each in _within_link(reading)):
        return None
    name, size = rf"\langle\cdot,\cdot\rangle_{{{tree.text}}}", vector.shape[0]
    gram = reading.grams.setdefault(name, symbol(name, (size, size), ["psd"], latex=name))
    reading.symbols.how[name], reading.symbols.letters[name] = "inferred", frozenset()
    return reading.shapes.settled(gram) if reading.shapes.unify([(gram.shape[0], size)]) else None


def _in_mean_square(reading: State, tree: Tree, terms: list[Term]) -> Term | None:
    """The inner product of L^2(P) is the mean of a product, where the link has a mean under P."""
    found = _SQUARE_INTEGRABLE.fullmatch(tree.text)
    if reading.exact or not found or not all(each.is_scalar for each in terms):
        return None
    law = found[1] or ""
    labels = (TOTAL, f"{TOTAL}_{law}", f"{TOTAL}_{{{law}}}")[bool(law) :]
    label = next((x.text for x in _within_link(reading) if x.kind == "scripts" and x.text in labels), None)
    return None if label is None else Over("mean", label, (), (), terms[0] * terms[-1])
