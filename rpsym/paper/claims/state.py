"""What is known while one link is read. The readers of its parts share it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.shapes import Shapes
from rpsym.paper.claims.symbols import Symbols
from rpsym.paper.facts.scope import Scope, scope_of
from rpsym.paper.facts.statement import Statement
from rpsym.paper.infer.labelling import Evidence, Labels
from rpsym.paper.syntax.pieces import inside
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call


class State(ABC):
    """With `unsized`, the sizes that the paper states are taken as open, since it may call one size by two names."""

    def __init__(self, evidence: Evidence, scope: Scope, *, exact: bool, unsized: bool = False) -> None:
        self.evidence = evidence
        self.scope = scope
        self.exact = exact
        self.unsized = unsized
        self.drops_means = False
        self.shapes = Shapes()
        self.labels = Labels(evidence, scope.link)
        self.symbols = Symbols(self)
        # The statements that were written out, why parts are opaque, and why a counterexample may mislead.
        self.unfolded: dict[Statement, None] = {}
        self.obstacles: dict[str, None] = {}
        self.doubts: dict[str, None] = {}
        self.conventions: list[str] = []
        # Where each name or call that may have a definition was met, and what each mean is over and given.
        self.uses: dict[Term, tuple[Name, str, tuple[Term, ...], Context]] = {}
        self.means: dict[str, tuple[frozenset[str], frozenset[str]]] = {}
        # Each mean over a density as its integral, its variables, those with the density, and the first arguments that
        # each function was given.
        self.densities: list[n.Relation] = []
        self.integrated: dict[str, frozenset[Term]] = {}
        self.drawn: dict[str, tuple[tuple[n.Symbol, ...], Term]] = {}
        self.arguments: dict[str, Sequence[Term]] = {}
        # What holds by the meaning of a notation, and the values of each term in cases, with their conditions if read.
        self.identities: list[n.Relation] = []
        self.branches: dict[Term, list[tuple[Term, tuple[n.Relation, ...] | None]]] = {}
        # For the label of each sum over a set: its limits and its variable, and the indicator of the set.
        self.subsets: dict[str, tuple[tuple[Term, ...], Term]] = {}
        # The parameters whose members were read as those of an argument, each with that argument.
        self.entered: set[tuple[str, Term]] = set()
        # What follows from the law that a statement gives a name.
        self.derived: dict[n.Relation, Statement] = {}
        # What the subscript of a weighted norm has to be, and the matrix that stands for each other inner product.
        self.weights: list[n.Relation] = []
        self.grams: dict[str, Term] = {}
        # The statements that gave symbols their laws, and the undeclared symbols that were fixed under such a mean.
        self.laws: dict[str, Statement] = {}
        self.fixed: dict[n.Symbol, None] = {}
        # Whether a number may be rounded or a factor dropped, so that a near miss means nothing.
        self.is_loose = scope.link.is_loose
        # Whether only what is constant may have been dropped, which would turn no sign.
        self.keeps_signs = False
        # Whether a number stands in for the constant of an O or a \lesssim, so that the sides are not those typed.
        self.has_constant = False
        # Whether the link is read as another relation than the one that is typed, and whether only words call for that.
        self.is_recast = self.is_recast_by_words = False
        # The words of its sentence that the reading has taken into account.
        self.understood: set[str] = set()
        # Whether the link itself is being read, and the identity of each letter that it leaves free as an index.
        self.is_at_link = False
        self.counters: dict[str, int] = {}
        self.places: dict[str, n.Index] = {}

    @abstractmethod
    def term(self, tree: Tree, context: Context) -> Term: ...

    def prepare(self, left: Tree, sign: str, right: Tree, context: Context) -> None:
        self.labels.choose((left, sign, right), lambda leaf: self.symbols.declared_kind(leaf, context))
        self.symbols.prepare((left, right), context)

    def note(self, *identities: n.Relation) -> None:
        self.identities += [each for each in identities if each not in self.identities]

    @contextmanager
    def unnoted(self) -> Iterator[None]:
        """What is read meanwhile is not part of the link, so nothing that is noted of it counts."""
        before = dict(self.obstacles), dict(self.doubts), list(self.identities)
        try:
            yield
        finally:
            self.obstacles, self.doubts, self.identities = before

    def has_blocks(self, wide: bool = False) -> bool:
        """Whether the link has what can only be a block matrix, or with `wide` one of several columns."""
        pieces = list(inside((*self.scope.link.left, *self.scope.link.right)))
        if wide:
            return any(piece.text == "&" for table in pieces if table.kind == "table" for piece in table.parts[0])
        return any(piece.kind == "table" or piece.is_sign(";") for piece in pieces)

    def opaque(self, name: str, arguments: Sequence[Term], shape: n.Shape, why: str, *flags: str) -> Term:
        if self.exact:
            raise Inexact(why)
        self.obstacles[why] = None
        return self.shapes.settled(Call(name, tuple(arguments), shape, frozenset(flags)))

    def under(self, statement: Statement, context: Context) -> Context:
        """The context in which a definition's right side is read."""
        scope = scope_of(self.scope.facts, statement) if statement.setting.commented else self.scope
        bound = {
            name: value
            for name, value in context.bound.items()
            if not statement.setting.commented or name in context.moving
        }
        return replace(
            context, setting=statement.setting, scope=scope, bound=bound, unfolding=(*context.unfolding, statement)
        )
