"""Large matrices from small ones: blocks, Kronecker and Hadamard products, and vec."""

from __future__ import annotations

from collections.abc import Sequence

from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.shapes import ZERO, Clash
from rpsym.paper.claims.state import State
from rpsym.paper.facts import forms
from rpsym.paper.facts.conventions import COLUMNS, OTHER, PRODUCTS, STACKING
from rpsym.paper.syntax.pieces import inside, outside
from rpsym.paper.syntax.tree import MIXED, Tree, names_in
from rpsym.terms import nodes as n
from rpsym.terms.analysis import hadamard, kron, vec
from rpsym.terms.nodes import Dim, Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import SLOT

_ALGEBRAS = {"commutator", "commutators", "lie", "bracket"}


def block(reading: State, tree: Tree, context: Context) -> Term:
    """A 0 takes the height of its row and the width of its column."""
    shapes = reading.shapes
    rows = [[reading.term(cell, context) for cell in row.parts] for row in tree.parts]
    cells = [cell for row in rows for cell in row]
    if tree.text[1:] and not _is_plainly_block(reading, tree, [shapes.settled(each) for each in cells], context):
        raise Inexact(outside("a list that may be an interval, a commutator or a stack"))
    numeric = all(cell.is_scalar for cell in cells) and not any(name.text.endswith("{0}") for name in names_in(tree))

    def common(line: Sequence[Term], axis: int) -> Dim:
        if all(cell == ZERO for cell in line):
            return 1 if numeric else shapes.open_size()
        first, *others = (cell for cell in line if cell != ZERO)
        for other in others:
            if not shapes.fit(first, axis, other, axis):
                a, b = (n.described(shapes.settled(each)) for each in (first, other))
                raise Clash(f"the blocks {a} and {b} do not fit in one {'column' if axis else 'row'}.")
        return first.shape[axis]

    heights, widths = [common(row, 0) for row in rows], [common(column, 1) for column in zip(*rows, strict=True)]
    sized = [
        n.Zeros(height, width) if cell == ZERO and (height, width) != n.SCALAR else cell
        for row, height in zip(rows, heights, strict=True)
        for cell, width in zip(row, widths, strict=True)
    ]
    if numeric and (len(rows), len(cells)) == (2, 2) and not (tree.text[1:] or reading.has_blocks(wide=True)):
        reading.doubts["two numbers above one another may be a binomial coefficient."] = None
        reading.is_loose |= reading.is_at_link
    return Notation("block", tuple(map(shapes.settled, sized)), len(widths))


def _is_plainly_block(reading: State, tree: Tree, cells: Sequence[Term], context: Context) -> bool:
    """[a, b] may be an interval, [A, B] a commutator, and [u, v] one long vector."""
    letters, near = (
        {each.text for row in tree.parts for each in row.parts},
        (*context.unfolding, *context.setting.statements),
    )
    # In U = [U_1, U_2] the parts have the letter of the whole.
    partitioned = any(each.head and letters == {each.head.name.text} for each in near)
    if " " in tree.text:
        return partitioned and not any(cell.is_scalar for cell in cells)
    if all(cell.is_scalar for cell in cells):
        return tree.text.endswith("'") or ",;" in tree.text
    if ";" in tree.text:
        return True
    if all(cell.shape[1] == 1 for cell in cells):
        return False
    stated = (cell.shape for cell in cells if not any(size in reading.shapes.equal for size in cell.shape))
    oblong = any(1 in cell.shape for cell in cells) or any(rows != columns for rows, columns in stated)
    return len(cells) > 2 or oblong or reading.has_blocks() or (partitioned and not reading.scope.facts.says(_ALGEBRAS))


def product(reading: State, tree: Tree, factors: Sequence[Term], context: Context) -> Term:
    """A product with a sign of its own. It is opaque unless it plainly is Kronecker's or Hadamard's."""
    shapes, scope, sign = reading.shapes, reading.scope, tree.text
    (a, b), arrays = factors, not any(factor.is_scalar for factor in factors)
    column = all(factor.shape[1] == 1 for factor in factors)
    known = (
        arrays
        and tree.note != MIXED
        and sign in PRODUCTS
        and (sign != r"\circ" or PRODUCTS[sign] in scope.facts.conventions)
    )
    known = known and scope.meaning(PRODUCTS[sign], context.setting) != OTHER
    if sign == r"\otimes" and known:
        outer = column and not _stacks_vectors(reading) and scope.meaning(COLUMNS, context.setting)
        return shapes.settled(a @ b.T if outer else kron(a, b))
    by_columns = sign == r"\odot" and scope.facts.says(["khatri"]) and PRODUCTS[sign] not in scope.facts.conventions
    alike = sign != r"\otimes" and arrays and not by_columns and shapes.unify(zip(a.shape, b.shape, strict=True))
    if alike and known:
        if any(side in tree.note and _is_product(each) for side, each in zip("lr", factors, strict=True)):
            reading.doubts[f"{sign} may bind more tightly than the product beside it. Add brackets."] = None
            reading.is_loose |= reading.is_at_link
        return hadamard(shapes.settled(a), shapes.settled(b))
    scalar = a.is_scalar and b.is_scalar
    shape = a.shape if alike or scalar else (shapes.open_size(), 1 if column else shapes.open_size())
    why = "* between matrices may be an entrywise product." if sign == "*" else outside(f"this product {sign}")
    return reading.opaque(f"({SLOT} {sign} {SLOT})", factors, shape, why)


def _is_product(term: Term) -> bool:
    if isinstance(term, n.Mul):
        return _is_product(term.left) or _is_product(term.right)
    return isinstance(term, n.MatMul) and not term.is_scalar


def _stacks_vectors(reading: State) -> bool:
    """Between two columns the sign may be the outer product."""
    link, says = reading.scope.link, reading.scope.facts.says
    stacked = any(piece.note.lower() == "vec" for piece in inside((*link.left, *link.right)))
    return not says(["outer"]) and (stacked or (says(["kronecker"]) and not says(["tensor"])))


def stacked(reading: State, term: Term, context: Context) -> Term:
    term = reading.shapes.settled(term)
    if (by_rows := 0 if 1 in term.shape else reading.scope.meaning(STACKING, context.setting)) == OTHER:
        return reading.opaque(rf"\mathrm{{vec}}({SLOT})", [term], (reading.shapes.open_size(), 1), forms.OWN)
    return vec(n.Transpose(term) if by_rows else term)
