"""Eigenvalues and singular values, and the roots, logarithms and exponentials of matrices."""

from __future__ import annotations

import re
from fractions import Fraction

from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.claims.symmetry import is_symmetric
from rpsym.paper.facts import forms
from rpsym.paper.facts.conventions import EIGENVALUE, FUNCTION, INVERSE, LEAST, OBLONG, ORDER, OTHER, ROOT, SINGULAR
from rpsym.paper.infer.kinds import SCALAR, key_of
from rpsym.paper.syntax import standard
from rpsym.paper.syntax.pieces import outside
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.terms import nodes as n
from rpsym.terms.analysis import eigmax, eigmin, eigvals, maximum
from rpsym.terms.build import norm, pinv, sqrt
from rpsym.terms.nodes import Dim, Term
from rpsym.terms.opaque import SLOT
from rpsym.terms.traversal import constant, spare_index

_NETWORKS = {"activation", "activations", "nonlinearity", "nonlinearities", "layer", "layers"}

_DEFICIENT = re.compile(r"\b(be|is|and) (singular(?! value| vector)|rank deficient)")


def value(reading: State, tree: Tree, context: Context) -> Term | None:
    """A call such as \\lambda_{\\min}(A) or \\sigma_i(A), if it is known to be an eigenvalue or a singular value."""
    found = standard.spectral(tree)
    own = None if found is None else _value(reading, tree, *found, context)
    inverted = isinstance(head := tree.parts[0], Name) and head.mark == "-1"
    return 1 / own if own is not None and inverted else own


def _value(reading: State, tree: Tree, letter: str, which: str, context: Context) -> Term | None:
    scope = reading.scope
    matrix = reading.shapes.settled(reading.term(tree.parts[1], context))
    if 1 in matrix.shape or scope.meaning(EIGENVALUE if letter == "lambda" else SINGULAR, context.setting) == OTHER:
        return None
    if letter == "sigma":
        doubtful = which not in ("min", "max") and not scope.facts.says(["singular"]) and scope.facts.says(_NETWORKS)
        doubtful |= which not in ("min", "max") and reading.labels.chosen.get(key_of(tree), SCALAR) != SCALAR
        return None if doubtful else _singular(reading, tree.parts[0].parts[0], which, matrix, context)
    if not (is_symmetric(reading, matrix, unstated=True) and reading.shapes.fit(matrix, 0, matrix, 1)):
        reading.obstacles[f"{matrix} is not known to be symmetric, so its eigenvalues may not be real."] = None
        return None
    return _eigenvalue(reading, tree.parts[0].parts[0], which, reading.shapes.settled(matrix), context)


def _eigenvalue(reading: State, index: Tree, which: str, matrix: Term, context: Context) -> Term | None:
    if which == "max":
        return eigmax(matrix)
    if which == "min":
        if not _may_skip_zeros(reading, matrix) or not reading.scope.meaning(LEAST, context.setting):
            return eigmin(matrix)
        return 1 / norm(pinv(matrix), 2) if _is_gram(matrix) else None
    last = _is_last(index, matrix.shape[0], context)
    position = 1 if last else _position(reading, index, matrix.shape[0], context)
    if position is None or (rising := reading.scope.meaning(ORDER, context.setting)) == OTHER:
        return None
    matrix = reading.shapes.settled(matrix)
    if position == 1:
        return eigmax(matrix) if last == bool(rising) else eigmin(matrix)
    return -eigvals(-matrix)[position] if rising else eigvals(matrix)[position]


def _may_skip_zeros(reading: State, matrix: Term) -> bool:
    return _is_gram(matrix) or LEAST in reading.scope.facts.conventions


def _is_gram(matrix: Term) -> bool:
    if isinstance(matrix, n.MatMul):
        return matrix.left == n.Transpose(matrix.right) or matrix.right == n.Transpose(matrix.left)
    return {"psd", "pd"} & getattr(matrix, "flags", set()) == {"psd"}


def _singular(reading: State, index: Tree, which: str, matrix: Term, context: Context) -> Term | None:
    if which in ("max", "1"):
        return norm(matrix, 2)
    if which == "min":
        if reading.scope.meaning(LEAST, context.setting):
            return 1 / norm(pinv(matrix), 2)
        by_columns, by_rows = (sqrt(eigmin(each.T @ each)) for each in (matrix, matrix.T))
        is_tall = matrix.is_square or "orthonormal" in getattr(matrix, "flags", ())
        return (
            by_columns
            if is_tall or not reading.scope.meaning(OBLONG, context.setting)
            else maximum(by_columns, by_rows)
        )
    if _is_last(index, matrix.shape[1], context):
        return sqrt(eigmin(matrix.T @ matrix))
    known = context.bound.get(index.text, context.setting.declared.names.get(index.text))
    over_rows = isinstance(known, n.Index) and known.dim == matrix.shape[0] != matrix.shape[1]
    gram = matrix @ matrix.T if over_rows else matrix.T @ matrix
    position = _position(reading, index, gram.shape[0], context)
    return None if position is None else sqrt(eigvals(reading.shapes.settled(gram))[position])


def _is_last(index: Tree, size: Dim, context: Context) -> bool:
    return isinstance(index, Name) and index.typed == str(size) and index.typed not in context.bound


def _position(reading: State, index: Tree, size: Dim, context: Context) -> n.Position | None:
    """A letter that the link itself leaves free stands for every place."""
    if index == Tree("number", "1"):
        return 1
    if not reading.exact:
        return None
    if reading.symbols.is_position(index, context):
        position = reading.symbols.position(index, size, context)
        fits = position.dim == reading.shapes.size(size) if isinstance(position, n.Index) else size != 1
        return position if fits else None
    if not (isinstance(index, Name) and not index.parts and reading.is_at_link) or context.unfolding:
        return None
    if index.typed in context.bound or index.typed in context.setting.declared.spelled:
        return None
    reading.symbols.how[index.typed] = "inferred"
    return n.Index(index.typed, size, index.typed, reading.counters.setdefault(index.typed, n.new_identity()))


def power(reading: State, term: Term, exponent: Term, context: Context) -> Term:
    if term.is_scalar:
        return n.Pow(term, exponent)
    term, number = reading.shapes.square(term), constant(exponent)
    if number is not None and number < 0 and _has_no_inverse(reading, term):
        return reading.opaque(f"{{{SLOT}}}^{{{SLOT}}}", [term, exponent], term.shape, forms.OWN)
    if n.is_integer(exponent):
        return n.Apply("inv", term) if number == -1 else n.Pow(term, exponent)
    if number is None or (2 * number).denominator != 1:
        why = outside("this power of a matrix")
        return reading.opaque(f"{{{SLOT}}}^{{{SLOT}}}", [term, exponent], term.shape, why)
    if reading.scope.meaning(ROOT, context.setting) == OTHER:
        return reading.opaque(f"{{{SLOT}}}^{{{SLOT}}}", [term, exponent], term.shape, forms.OWN)
    if isinstance(term, n.MatMul) and is_symmetric(reading, term):
        reading.doubts[f"the root of {term} may be any factor of it, such as Cholesky's."] = None
    root = n.Apply("sqrtm", term)
    return root if number == Fraction(1, 2) else power(reading, root, n.as_term(2 * number), context)


def _has_no_inverse(reading: State, term: Term) -> bool:
    """Whether the paper writes a pseudoinverse so, or calls this matrix singular."""
    letters = reading.symbols.letters.get(term.name, ()) if isinstance(term, n.Symbol) else ()
    naming = (x.setting.sentence for x in reading.scope.about(letters) if x.role in ("mention", "declaration"))
    singular = any(each and _DEFICIENT.search(" ".join(each.words)) for each in naming)
    return singular or INVERSE in reading.scope.facts.conventions


def function(reading: State, kind: str, term: Term, context: Context) -> Term | None:
    """The exponential or the logarithm of a symmetric matrix."""
    if not (term.is_square and is_symmetric(reading, term)):
        return None
    if not reading.scope.meaning(FUNCTION, context.setting):
        return n.Apply(kind + "m", term)
    i = spare_index(term.shape[0], term)
    j = spare_index(term.shape[0], term, i)
    return n.Entries(n.Apply(kind, term[i, j]), (i, j))
