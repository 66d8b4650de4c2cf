"""What the `% rpsym` comments and the paper's own definitions declare, and what is in force at a line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from rpsym.terms import nodes as n
from rpsym.terms.declare import ENTRY_FLAGS, MATRIX_FLAGS, law, symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.traversal import walk
from rpsym.tex import comments, names, operators, shapes, spaces
from rpsym.tex.brackets import grouped
from rpsym.tex.markup import pieces_of
from rpsym.tex.parser import Parser, read_term
from rpsym.tex.pieces import Piece, Row, brief, inside, refuse_faults, spell, split, unpunctuated
from rpsym.tex.scope import Broken, Family, Function, Meaning, Scope, Undeclared
from rpsym.tex.tokens import Token

_FLAGS = (*ENTRY_FLAGS, "integer", *MATRIX_FLAGS)
_LAWS = {
    "gaussian": ("var", "mean", "cov"),
    "rademacher": ("var",),
    "iid": ("var", "kurtosis"),
    "haar": (),
}
_PARAMETERS = ("var", "mean", "cov", "kurtosis")


class Declarations:
    def __init__(self) -> None:
        self.scope = Scope()
        self.hypotheses: tuple[n.Relation, ...] = ()
        # The symbols whose shape restricts the dimensions, which a counterexample has to respect.
        self.restricting: tuple[n.Symbol, ...] = ()
        # Symbols that were declared again, and so took hypotheses with them.
        self.retired: set[n.Symbol] = set()
        # The lines that give a symbol a value which is not assumed, or state a hypothesis on it that was not read.
        self.assigned: dict[n.Symbol, tuple[int, n.Relation | None]] = {}
        self.lost: dict[n.Symbol, int] = {}
        # Whether anything was declared random, and the symbols without a law that a hypothesis treats as random.
        self.has_laws = False
        self.lawless: set[n.Symbol] = set()

    def dims(self, tokens: list[Token]) -> None:
        for name in comments.names(pieces_of(tokens), "dims n, p", spaced=comments.is_spaced(tokens)):
            key = spell((name,))
            self._declare(name, symbol(key, n.SCALAR, ["dimension"], latex=key))

    def index(self, tokens: list[Token]) -> None:
        (_, letters), *rest = comments.keywords(tokens, ("over",))
        if len(rest) != 1:
            raise InputError("an index needs its range. Write `% rpsym index i, j over p`.")
        size = self._sizes(pieces_of(rest[0][1]))
        for name in comments.names(pieces_of(letters), "index i, j over p", spaced=comments.is_spaced(letters)):
            key = spell((name,))
            self._declare(name, n.Index(key, size, key))

    def _sizes(self, row: Row) -> n.Dim:
        refuse_faults(row)
        with _expecting_sizes():
            sizes = Parser(self.scope).sizes(row)
        if len(sizes) != 1:
            raise InputError("an index runs over one size. Write `% rpsym index i, j over p`.")
        return sizes[0]

    def let(self, tokens: list[Token]) -> None:
        (_, head), *words = comments.keywords(tokens, (*_FLAGS, *_LAWS, *_PARAMETERS))
        row = unpunctuated(pieces_of(head))
        refuse_faults(row)
        signs = [piece.text for piece in row if piece.kind == "relation"]
        if signs not in ([r"\in"], [r"\sim"]):
            raise InputError("`let` takes names and a set. Write `% rpsym let x, y \\in \\mathbb{R}^{p}`.")
        left, right = split(row, lambda piece: piece.kind == "relation")
        right, parser, chosen = grouped(right), Parser(self.scope), None
        flags: list[str] = []
        if signs == [r"\sim"]:
            shape, chosen = spaces.normal(parser, right, None)
        else:
            if len(right) > 1 and spaces.is_space(right[:1]):
                raise InputError(
                    f"{brief(right[1:])} is not a flag or a law. Choose from {', '.join((*_FLAGS, *_LAWS))}."
                )
            with _expecting_sizes():
                shape, flags = spaces.space(parser, right)
        flags = flags + [word for word, _ in words if word in _FLAGS]
        chosen = self._law(words, shape) or chosen
        self.has_laws |= chosen is not None
        for name in comments.names(left, "let x, y \\in \\mathbb{R}^{p}"):
            self._let(name, shape, flags, chosen)

    def _law(self, words: list[tuple[str, list[Token]]], shape: n.Shape) -> n.Law | None:
        kinds = [word for word, _ in words if word in _LAWS]
        parameters: dict[str, Term] = {}
        for word, tokens in words:
            row = unpunctuated(pieces_of(tokens))
            row = row[1:] if row and row[0].text == "=" else row
            if word not in _PARAMETERS:
                if row:
                    raise InputError(
                        f"{brief(row)} is not a flag or a law. Choose from {', '.join((*_FLAGS, *_LAWS))}."
                    )
            elif len(kinds) != 1 or word not in _LAWS[kinds[0]] or word in parameters:
                laws = " or ".join(kind for kind, takes in _LAWS.items() if word in takes)
                raise InputError(f"`{word}` is given once, after the law {laws}.")
            else:
                parameters[word] = read_term(row, self.scope)
        if len(kinds) > 1:
            raise InputError(f"a symbol has one law, not {' and '.join(kinds)}.")
        if "cov" in parameters:
            parameters["cov"] = shapes.alike(n.Eye(shape[0] if shape[1] == 1 else shape[1]), parameters["cov"])[1]
        return law(kinds[0], shape, **parameters) if kinds else None

    def _let(self, name: Piece, shape: n.Shape, flags: list[str], chosen: n.Law | None) -> None:
        template, indices = self._template(name)
        if not indices:
            if (
                spell(name.sup) == "2"
                and shape == n.SCALAR
                and set(flags) & set(ENTRY_FLAGS)
                and "integer" not in flags
            ):
                name = replace(name, sup=())
            key = spell((name,))
            return self._declare(name, symbol(key, shape, flags, chosen, key))
        sizes = [*(i.dim for i in indices), *(size for size in shape if size != 1)]
        if len(sizes) > 2 or shape[1] != 1 or (chosen and chosen.kind == "haar"):
            raise InputError(f"{brief((name,))} has more than two indices in all. Rename it, or drop the index.")
        rows, columns = (*sizes, 1)[:2]
        if chosen and chosen.mean is not None and not chosen.mean.is_scalar:
            chosen = replace(chosen, mean=n.MatMul(n.Ones(rows), n.Transpose(chosen.mean)))
        if chosen and chosen.cov is not None and shape == n.SCALAR:
            raise InputError(f"{brief((name,))} is a scalar. Give it `var`, not `cov`.")
        key = self._whole(template, shape == n.SCALAR)
        whole = symbol(key, (rows, columns), flags, chosen, key)
        member = n.Entry(whole, indices) if shape == n.SCALAR else n.MatMul(whole.T, n.Unit(indices[0], rows))
        self._declare_family(template, Family(indices, member), whole)

    def _template(self, name: Piece) -> tuple[Piece, tuple[n.Index, ...]]:
        template, found = self.scope.template(name)
        indices = tuple(i for piece in found if isinstance(i := self.scope.names[spell((piece,))], n.Index))
        if len(set(indices)) != len(indices):
            raise InputError(f"{brief((name,))} repeats an index, so it declares only some entries. Rename it.")
        return template, indices

    def _whole(self, template: Piece, scalar: bool) -> str:
        """The name of the vector or matrix that holds a family: u for u_i, unless u means something else."""
        plain = spell((replace(template, sub=()),))
        other = self.scope.names.get(plain)
        taken = other is not None and not (isinstance(other, Term) and other.shape[1] == 1 != other.shape[0])
        entries = scalar and all(piece.is_sign(r"\bullet") for piece in template.sub) and r"\bullet" not in plain
        return plain if entries and not taken else spell((template,))

    def _declare_family(self, template: Piece, family: Family, whole: n.Symbol | n.Defined) -> None:
        if whole.name != spell((template,)):
            self._declare(replace(template, sub=()), whole)
        self._declare(template, family)

    def _declare(self, name: Piece, meaning: Meaning) -> None:
        old = self.scope.names.get(spell((name,)))
        if isinstance(old, n.Symbol | n.Defined):
            kept = tuple(each for each in self.hypotheses if old not in each.free)
            if len(kept) < len(self.hypotheses) and isinstance(old, n.Symbol):
                self.retired.add(old)
            self.hypotheses = kept
            self.restricting = tuple(each for each in self.restricting if old not in each.free)
        if isinstance(meaning, Term) and not meaning.is_scalar and not name.sub:
            slots = (Piece("sign", r"\bullet", name.token),) * (1 if 1 in meaning.shape else 2)
            self.scope.names.pop(spell((replace(name, sub=slots),)), None)
        if isinstance(meaning, n.Symbol) and (
            "orthonormal" in meaning.flags or (meaning.law and meaning.law.kind == "haar")
        ):
            self.restricting += (meaning,)
        self.scope.declare(name, meaning)

    def assume(self, relations: Sequence[n.Relation]) -> None:
        for relation in relations:
            if relation.randoms:
                name = getattr(relation, "lhs", None)
                self.lawless |= {name} if isinstance(name, n.Symbol) and not name.law else set()
                raise InputError(
                    f"this hypothesis is about the random {relation.randoms[0]}, whose law is already fixed. "
                    "State a model with `% rpsym define y = ...`, or assume something about an expectation."
                )
            for mean in (part for part in walk(relation) if isinstance(part, n.Expect | n.Variance)):
                symbols = {x for x in mean.body.free if isinstance(x, n.Symbol) and not shapes.is_dimension(x)}
                self.lawless |= set() if any(isinstance(part, n.Law) for part in walk(mean)) else symbols
        self.hypotheses = tuple(dict.fromkeys((*self.hypotheses, *relations)))

    def head(self, row: Row, commented: bool = False) -> tuple[Piece, list[Piece] | None] | None:
        """The name and the parameters, if the row could be the left side of a definition."""
        try:
            refuse_faults(row)
            row = self.scope.with_words(grouped(row))
        except InputError:
            return None
        parameters = None
        if len(row) > 1 and row[-1].is_group("(", "[") and not row[-1].scripted:
            items = split(row[-1].parts[0], lambda piece: piece.is_sign(",", ";", r"\mid"))
            if any(len(item) != 1 or item[0].kind != "name" for item in items):
                return None
            row, parameters = row[:-1], [item[0] for item in items]
        name = comments.one_name(row) if commented or len(row) == 1 else None
        if name is None or (name.sup and (names.is_transpose(name.sup[-1]) or spell(name.sup) == "-1")):
            return None
        if not commented and operators.kind_of(name, self.scope):
            return None
        return name, parameters

    def meaning(self, name: Piece) -> Meaning | None:
        """What the name means as a whole, an entry or a power of something declared included."""
        try:
            found = names.lookup(name, self.scope)
        except InputError as error:
            return Broken(error.message)
        return found[0] if found else None

    def symbols_in(self, row: Row) -> list[n.Symbol]:
        """The symbols that a formula is about, even one that cannot be read. Sizes count only if it names them."""
        found = []
        for piece in (piece for piece in inside(row) if piece.kind == "name"):
            meaning = self.meaning(piece)
            meaning = self.meaning(piece.bare) if meaning is None else meaning
            meaning = meaning.usual if isinstance(meaning, Function) else meaning
            parts = meaning.free if isinstance(meaning, Term) else ()
            found += [x for x in parts if isinstance(x, n.Symbol) and (x == meaning or not shapes.is_dimension(x))]
        return found

    def define(self, name: Piece, parameters: list[Piece] | None, body: Row) -> None:
        refuse_faults(body)
        template, indices = self._template(name)
        if parameters is not None:
            function = self._function(parameters, body)
            return self._declare(template, Family(indices, function) if indices else function)
        term = read_term(body, self.scope)
        shapes.require_sizes(term)
        if loose := [i for i in term.indices if i not in indices]:
            raise InputError(f"{brief((name,))} depends on the index {loose[0]}. Give the name that subscript.")
        if indices and term.is_scalar and len(indices) <= 2:
            key = self._whole(template, scalar=True)
            whole = n.Defined(key, n.Entries(term, indices), key)
            self._declare_family(template, Family(indices, n.Entry(whole, indices)), whole)
        elif indices:
            self._declare(template, Family(indices, term))
        else:
            key = spell((name,))
            self._declare(name, n.Defined(key, term, key))

    def spoil(self, name: Piece, error: InputError) -> None:
        """Make a name whose definition cannot be read fail wherever it is used."""
        cause = f"the definition of {brief((name,))} at line {name.token.line} cannot be read: {error.message}"
        self._declare(
            self.scope.template(name)[0],
            Broken(error.message if error.message.startswith("the definition of") else cause),
        )

    def _function(self, parameters: list[Piece], body: Row) -> Function:
        """A parameter that is not declared takes the shape of its argument."""
        keys = [spell((parameter,)) for parameter in parameters]
        scope = Scope(dict(self.scope.names), self.scope.marked, self.scope.words)

        @cache
        def read(given: tuple[n.Shape | None, ...]) -> tuple[Sequence[Term], Term]:
            fresh: dict[str, Meaning] = {
                key: symbol(key, shape, latex=key) for key, shape in zip(keys, given, strict=True) if shape
            }
            inner = Scope({**scope.names, **fresh}, scope.marked, scope.words)
            term = read_term(body, inner)
            shapes.require_sizes(term)
            return [read_term((parameter,), inner) for parameter in parameters], term

        known = [isinstance(scope.names.get(key), Term) and not shapes.is_dimension(scope.names[key]) for key in keys]
        usual = read((None,) * len(keys))[1] if all(known) else None
        return Function(
            len(keys),
            lambda arguments: read(tuple(None if k else a.shape for k, a in zip(known, arguments, strict=True))),
            usual,
        )


@contextmanager
def _expecting_sizes() -> Iterator[None]:
    try:
        yield
    except Undeclared as error:
        raise InputError(f"the size {error.name} is not declared. Add `% rpsym dims {error.name}` above.") from None
