"""Terms that stand for a call of NumPy. They exist only between a formula and its code."""

from rpsym.terms.nodes import SCALAR, Shape, Term, node


@node
class Entrywise(Term):
    """A template that broadcasts. Its arguments are scalars, or have the shape of the first."""

    template: str
    args: tuple[Term, ...]

    def _shape(self) -> Shape:
        return self.args[0].shape


@node
class Reduced(Term):
    """A function that takes an axis, such as np.max, over all the entries of its argument."""

    function: str
    arg: Term


@node
class Whole(Term):
    """A template that takes whole arrays. Each argument has two axes if `of_matrices`, and otherwise as few as it can.

    The value has as few axes as it can, unless `is_matrix`.
    """

    template: str
    args: tuple[Term, ...]
    dims: Shape = SCALAR
    of_matrices: bool = True
    is_matrix: bool = False

    def _shape(self) -> Shape:
        return self.dims


@node
class Solved(Term):
    """The inverse or the pseudoinverse of a matrix."""

    arg: Term
    is_pseudo: bool = False

    def _shape(self) -> Shape:
        return self.arg.shape[1], self.arg.shape[0]


def each(template: str, *args: Term) -> Term:
    return Entrywise(template, args)
