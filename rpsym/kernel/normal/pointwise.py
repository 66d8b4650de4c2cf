"""A form with free indices, seen at one value of them: a rational function of entries such as x[i] or (A @ B)[i, j]."""

import math

from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.diagrams import Diagram, Edge
from rpsym.kernel.normal.forms import Atom, Form, Port
from rpsym.kernel.normal.scalars import ZERO, Scalar


def flatten(algebra: Algebra, form: Form) -> Scalar:
    total = ZERO
    for diagram, scalar in form.terms.items():
        algebra.budget.spend(1 + len(diagram.edges))
        port_at: dict[int, Port] = {}
        for vertex, port in zip(diagram.ports, form.ports, strict=True):
            if port_at.setdefault(vertex, port) != port:
                scalar *= algebra.generator(Atom((port_at[vertex], port), Diagram((port[1],), (0, 0), ())))
        parts = (_entry(algebra, diagram, group, port_at) for group in diagrams.groups(diagram, port_at))
        total += math.prod(parts, start=scalar)
    return total


def _entry(algebra: Algebra, diagram: Diagram, group: list[Edge], port_at: dict[int, Port]) -> Scalar:
    letter, ends = group[0]
    if len(group) == 1 and letter >= 0 and all(end in port_at for end in ends):
        divisor = algebra.letters[letter].reciprocal
        if divisor is not None:
            labels = {label: port_at[end][0] for label, end in zip(divisor.labels, ends, strict=True)}
            return flatten(algebra, algebra.relabel(divisor, labels)).inverse()
    vertices = diagrams.vertices_of(group)
    free = sorted((v for v in vertices if v in port_at), key=port_at.__getitem__)
    piece = diagrams.canonical(diagrams.restricted(diagram.dims, vertices, free, group), algebra.symmetric)
    return algebra.generator(Atom(tuple(port_at[v] for v in free), piece))


def unflatten(algebra: Algebra, polynomial: Scalar) -> Form:
    """The form of the numerator of a flattened scalar."""
    products = []
    for monomial, value in polynomial.terms:
        atoms = [algebra.atoms[generator] for generator, exponent in monomial for _ in range(exponent)]
        factors = [algebra.place(atom.diagram, [label for label, _ in atom.ports]) for atom in atoms]
        products.append(algebra.multiply(Form.of(Scalar.number(value)), *factors))
    return algebra.add(products)
