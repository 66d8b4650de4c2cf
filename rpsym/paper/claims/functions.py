"""Products, scripts and named functions, whose meaning depends on the shapes that they meet."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from rpsym.paper.claims import elementary, layouts, slices, spectra
from rpsym.paper.claims.adjoints import adjoint
from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms
from rpsym.paper.infer.kinds import ANY, EULER, MATRIX, SCALAR, key_of
from rpsym.paper.syntax.names import ADJOINT
from rpsym.paper.syntax.pieces import outside
from rpsym.paper.syntax.tree import ANGLE, LATTICE, Name, Tree, names_in
from rpsym.paper.tex.vocabulary import PRODUCTS
from rpsym.terms import analysis, build
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import FACTORIAL, SLOT
from rpsym.terms.operators import BY_WORD, OPERATORS
from rpsym.terms.traversal import constant

_ALGEBRAS = {"wedge", "exterior", "grassmann", "clifford", "lattice", "multivector", "bivector", "symplectic"}


def product(reading: State, tree: Tree, factors: list[Term], context: Context) -> Term:
    shapes = reading.shapes
    scaled = any(factor.is_scalar for factor in factors)
    if tree.text in PRODUCTS or (tree.text == "*" and not scaled):
        return layouts.product(reading, tree, factors, context)
    if tree.text == r"\cdot" and not scaled and all(factor.shape[1] == 1 for factor in factors):
        return shapes.inner(*factors)
    return shapes.multiply(factors)


def scripted(reading: State, tree: Tree, context: Context) -> Term:
    base = tree.parts[0]
    if tree.kind in ("power", "raised") and _is_euler(reading, base, context):
        _refuse_imaginary(tree.parts[1], context)
        exponent = reading.term(tree.parts[1], context)
        matrix = None if exponent.is_scalar else spectra.function(reading, "exp", exponent, context)
        return n.Apply("exp", _scalar(exponent, "an exponent")) if matrix is None else matrix
    if tree.kind == "raised":
        assert isinstance(base, Name)
        kind = reading.symbols.declared_kind(base, context) or reading.labels.chosen.get(base.key)
        member, declared = tree.parts[2], context.setting.declared.spelled
        numbered = any(each.startswith(base.typed + "^") for each in declared) and base.typed not in declared
        numbered |= any(f"{base.typed}^{each.typed}" in declared for each in names_in(tree.parts[1]))
        if kind not in (SCALAR, MATRIX, ANY) or numbered:
            return reading.term(member, context)
    term = reading.term(base, context)
    if tree.kind == "entry":
        return _entry(reading, tree, term, context)
    if isinstance(term, n.Entry) and base.kind == "name" and 1 not in term.arg.shape and term.arg.is_square:
        _doubt_raised_entry(reading, tree, term)
    if tree.kind == "transpose":
        return _transposed(reading, tree, term, context)
    exponent = _scalar(reading.term(tree.parts[1], context), "an exponent")
    if not term.is_scalar and isinstance(tree.parts[1], Name) and tree.parts[1].typed == "t":
        reading.doubts["^t may be a transpose. Write ^\\top for that."] = None
    if base.kind == "norm" and isinstance(term, n.Apply) and term.function == "sqrt" and constant(exponent) == 2:
        return term.arg
    return spectra.power(reading, term, exponent, context)


def _is_euler(reading: State, base: Tree, context: Context) -> bool:
    if not (isinstance(base, Name) and base.typed in EULER) or base.typed in context.bound:
        return False
    return base.typed not in context.setting.declared.spelled and reading.labels.chosen.get(base.key, SCALAR) == SCALAR


def _refuse_imaginary(exponent: Tree, context: Context) -> None:
    while exponent.kind in ("negative", "fraction"):
        exponent = exponent.parts[0]
    for factor in exponent.parts[:3] if exponent.kind == "product" else ():
        factor = factor.parts[0] if factor.kind == "negative" else factor
        if (
            isinstance(factor, Name)
            and re.fullmatch(r"i|\\[a-z]+\{i\}", factor.typed)
            and factor.typed not in context.bound
        ):
            raise InputError(outside("an exponent that may be imaginary"))


def _doubt_raised_entry(reading: State, tree: Tree, entry: n.Entry) -> None:
    if isinstance(entry.arg, n.Symbol) and "diagonal" in entry.arg.flags:
        return
    if tree.kind == "transpose" or tree.parts[1].kind == "negative":
        raise InputError(f"a script on {entry} is ambiguous: it may act on the entry or on the matrix. Add brackets.")
    if tree.parts[0].note:
        reading.doubts[f"the power on {entry} may raise the whole matrix."] = None


def _scalar(term: Term, what: str) -> Term:
    if not term.is_scalar:
        raise Clash(f"{n.described(term)} cannot be {what}.")
    return term


def _transposed(reading: State, tree: Tree, term: Term, context: Context) -> Term:
    """A T that the paper uses as a number is a power on a scalar. A prime on a scalar makes another quantity."""
    mark, notation = tree.text, context.setting.notation
    multiplied = _is_product_of_matrices(term)
    if mark == "-T" and not term.is_scalar:
        return n.Transpose(n.Apply("inv", reading.shapes.square(term)))
    if tree.parts[1:] and term.is_scalar and not (multiplied and "T" not in notation.declared):
        if multiplied:
            raise InputError("T is declared, so ^T may be a power or a transpose. Write ^\\top for the transpose.")
        return n.Pow(term, reading.term(tree.parts[1], context))
    if tree.parts[1:] and term.is_square and "T" in notation.declared:
        raise InputError("T is declared, so ^T may be a power or a transpose. Write ^\\top for the transpose.")
    if mark == "T" and term.is_scalar and not multiplied and tree.parts[0].kind != "name":
        return n.Pow(term, reading.term(Name("name", "T", typed="T"), context))
    primed = mark == r"\prime" and any(each.endswith(r"^{\prime}") for each in notation.declared) and term.is_square
    if (term.is_scalar and not multiplied and mark in ("T", r"\prime")) or (primed and not multiplied):
        name = tree.parts[0]
        if isinstance(name, Name) and not context.differentiating:
            other = replace(name, mark=name.mark + mark, typed=f"{name.typed}^{{{mark}}}")
            reading.doubts[f"{other.typed} may be a derivative, a transpose or a name of its own."] = None
            reading.labels.chosen.setdefault(other.key, reading.symbols.kind(term))
            return reading.term(other, context)
        raise InputError("a prime on a scalar may be a derivative or a label. Write \\frac{d}{dx}, or ^\\top.")
    return n.Transpose(term)


def _is_product_of_matrices(term: Term) -> bool:
    match term:
        case n.Add(terms):
            return all(map(_is_product_of_matrices, terms))
        case n.Mul(left, right):
            return _is_product_of_matrices(left) or _is_product_of_matrices(right)
        case n.Neg(arg) | n.Transpose(arg):
            return _is_product_of_matrices(arg)
    return isinstance(term, n.MatMul) and term.is_scalar


def _entry(reading: State, tree: Tree, term: Term, context: Context) -> Term:
    if term.is_scalar and tree.parts[1:] == (Tree("label", "+"),) and tree.parts[0].text != "bars":
        return analysis.maximum(term, 0)
    if (part := slices.of_term(reading, term, tree.parts[1:], context)) is not None:
        return part
    if reading.exact:
        return reading.symbols.picked(term, tree.parts[1:], context)
    script = ",".join(each.text if each.kind == "label" else SLOT for each in tree.parts[1:])
    indices = [reading.symbols.number(each, context) for each in tree.parts[1:] if each.kind != "label"]
    shape = reading.symbols.shape(key_of(tree), key_of(tree))
    script = f"^{{({script[2:]})}}" if script.startswith("^,") else f"_{{{script}}}"
    return reading.opaque(f"[{SLOT}]{script}", [term, *indices], shape, outside("a subscript on a bracket"))


def _may_be_set(reading: State, tree: Tree) -> bool:
    is_script = isinstance(tree, Name) and tree.text.startswith((r"\mathcal", r"\mathscr"))
    return is_script and reading.labels.how.get(key_of(tree)) != "stated"


def _has_a_base(reading: State) -> bool:
    return forms.BASE in reading.scope.facts.forms and not reading.scope.facts.says(["natural", "nats"])


def applied(reading: State, tree: Tree, context: Context) -> Term:
    if tree.text == "exp":
        _refuse_imaginary(tree.parts[0], context)
    if tree.text == "diag" == tree.parts[0].text and tree.parts[0].kind == "apply":
        # The inner one may give a vector or a matrix. The result is the same.
        inner = reading.term(tree.parts[0].parts[0], context)
        if 1 not in inner.shape:
            return build.diag(build.diag(reading.shapes.square(inner)))
    terms = [reading.term(part, context) for part in tree.parts]
    term, kind, shapes = terms[0], tree.text, reading.shapes
    if tree.note == LATTICE and (reading.exact or reading.scope.facts.says(_ALGEBRAS) or _has_forms(reading)):
        raise Inexact(outside("a wedge that may be a product"))
    if kind in ("min", "max"):
        reading.is_loose |= tree.note == LATTICE and reading.is_at_link
        return _extreme(reading, kind, terms)
    if kind == ADJOINT:
        return adjoint(reading, shapes.settled(term))
    if kind == ANGLE:
        return reading.opaque(rf"\langle {SLOT}\rangle", terms, term.shape, outside("one term in angle brackets"))
    if kind == "vec":
        return layouts.stacked(reading, term, context)
    if kind == "tanh" and (value := elementary.entrywise(reading, analysis.tanh, term)) is not None:
        return value
    if kind == "logdet":
        term, kind = n.Apply("det", shapes.square(term)), "log"
    if kind == "!":
        return reading.opaque(FACTORIAL, [_scalar(term, "under a factorial")], n.SCALAR, outside("a factorial"))
    if kind == "log" and term.is_scalar and tree.note != "ln" and _has_a_base(reading):
        why = "the logarithm may have another base than e."
        return n.Apply("log", term) / reading.opaque(
            r"\ln(\mathrm{base})", [], n.SCALAR, why, "positive", "nonnegative"
        )
    if kind in reading.scope.facts.forms and kind == forms.LOGARITHM:
        reading.doubts["the logarithm may have another base than e."] = None
    elif kind in reading.scope.facts.forms and 1 not in term.shape:
        shown = f"|{SLOT}|" if kind == forms.BARS else f"{{{SLOT}}}{kind}"
        shape = term.shape[::-1] if kind == forms.DAGGER else term.shape
        return reading.opaque(shown, terms, shape, forms.OWN)
    if kind == "bars" and not term.is_scalar and _may_be_set(reading, tree.parts[0]):
        return reading.opaque(f"|{SLOT}|", terms, n.SCALAR, outside("the size of a set"), "nonnegative")
    if kind == "^+" and term.is_scalar and tree.parts[0].kind == "add":
        return _extreme(reading, "max", [term, n.as_term(0)])
    if kind == "bars" and (term.is_scalar or 1 not in term.shape):
        return n.Apply("abs", term) if term.is_scalar else n.Apply("det", shapes.square(term))
    if kind == "bars":
        why = "single bars around a vector may mean several things. For its length, write \\|x\\|."
        return reading.opaque(f"|{SLOT}|", terms, n.SCALAR, why, "nonnegative")
    if kind in ("^+", r"^\dagger") and not (term.is_scalar or (kind == "^+" and term.shape[1] == 1)):
        return n.Apply("pinv", term)
    if kind == "diag":
        if term.is_scalar and len(term.indices) == 1:
            term = n.Entries(term, term.indices)
        if not term.is_scalar and (reading.exact or term.shape[1] == 1):
            return build.diag(term if term.shape[1] == 1 else shapes.square(term))
        shape = (shapes.open_size(),) * 2 if term.is_scalar else shapes.square(term).shape
        return reading.opaque(rf"\mathrm{{diag}}({SLOT})", terms, shape, outside("this use of diag"))
    match kind, term:
        case "log", n.Apply("exp", Notation("logpdf") as logarithm):
            return logarithm
        case "exp" | "log", _ if (
            not term.is_scalar and (value := spectra.function(reading, kind, term, context)) is not None
        ):
            return value
    if (function := BY_WORD.get(kind)) and (OPERATORS[function].takes != "scalar" or term.is_scalar):
        return n.Apply(function, shapes.square(term) if OPERATORS[function].takes == "square" else term)
    if kind == "sqrt" and 1 not in term.shape:
        return spectra.power(reading, term, n.Number(Fraction(1, 2)), context)
    shown = f"{{{SLOT}}}{kind}" if kind[0] == "^" else rf"\{kind}({SLOT})"
    what = f"{kind} on {n.described(term)}" if kind[0] == "^" else f"\\{kind}" + " of a matrix" * (not term.is_scalar)
    return reading.opaque(shown, terms, term.shape, outside(what))


def _extreme(reading: State, kind: str, terms: list[Term]) -> Term:
    _scalar(terms[0], "compared")
    if len(terms) == 1:
        return reading.opaque(rf"\{kind}({SLOT})", terms, n.SCALAR, outside(f"{kind} of a set"))
    return reduce(
        analysis.maximum if kind == "max" else analysis.minimum, (_scalar(each, "compared") for each in terms)
    )


def _has_forms(reading: State) -> bool:
    text = (" ".join(each.words) for each in reading.scope.sentences)
    return any(re.search(r"\b(one|two|differential) forms?\b", each) for each in text)
