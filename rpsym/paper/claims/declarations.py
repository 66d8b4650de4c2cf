"""The `% rpsym dims`, `index` and `let` comments."""

from dataclasses import replace

from rpsym.paper.claims import laws
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.shapes import size_of
from rpsym.paper.facts import comments
from rpsym.paper.facts.declared import Declared, Family, Meaning
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Setting, Statement
from rpsym.paper.infer.labelling import Evidence
from rpsym.paper.infer.spaces import space
from rpsym.paper.structure.scan import Directive
from rpsym.paper.syntax import names
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.parser import Parser, parse
from rpsym.paper.syntax.pieces import Piece, Row, brief, refuse_faults, spell, split, unpunctuated
from rpsym.paper.syntax.tree import Name
from rpsym.paper.tex.tokens import Token
from rpsym.terms import nodes as n
from rpsym.terms.declare import ENTRY_FLAGS, MATRIX_FLAGS, law, symbol
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import SLOT

_FLAGS = (*ENTRY_FLAGS, "integer", *MATRIX_FLAGS)
_LAWS = {"gaussian": ("var", "mean", "cov"), "rademacher": ("var",), "iid": ("var", "kurtosis"), "haar": ()}
_PARAMETERS = ("var", "mean", "cov", "kurtosis")
_CHOICES = f"Choose from {', '.join((*_FLAGS, *_LAWS))}."


def declare(directive: Directive, setting: Setting, facts: Facts) -> Declared:
    """The declarations in force after the comment."""
    comment = _Comment(setting, facts, directive.place)
    {"dims": comment.dims, "index": comment.index, "let": comment.let}[directive.keyword](directive.tokens)
    return comment.declared


class _Comment:
    def __init__(self, setting: Setting, facts: Facts, place: Token) -> None:
        self.declared = setting.declared
        self._setting = setting
        self._number = len(facts.statements)
        own = Statement("aside", (), Piece("gap", "", place), (), setting, setting.at, number=self._number)
        scope = Scope(facts, own)
        self._reading, self._context = Reading(Evidence(facts), scope, exact=True), Context(setting, scope)

    def _declare(self, key: str, meaning: Meaning) -> None:
        self.declared = self.declared.including(key, meaning, self._number)

    def dims(self, tokens: list[Token]) -> None:
        for name in comments.names(pieces_of(tokens), "dims n, p", spaced=comments.is_spaced(tokens)):
            key = spell((name,))
            self._declare(key, symbol(key, n.SCALAR, ["dimension"], latex=key))

    def index(self, tokens: list[Token]) -> None:
        (_, letters), *rest = comments.keywords(tokens, ("over",))
        if len(rest) != 1:
            raise InputError("an index needs its range. Write `% rpsym index i, j over p`.")
        size = self._size(unpunctuated(pieces_of(rest[0][1])))
        for name in comments.names(pieces_of(letters), "index i, j over p", spaced=comments.is_spaced(letters)):
            key = spell((name,))
            self._declare(key, n.Index(key, size, key))

    def _size(self, row: Row) -> n.Dim:
        refuse_faults(row)
        typed = spell(row)
        size = size_of(n.as_term(int(typed[:9])) if typed.isdecimal() else self.declared.names.get(typed))
        if size is None and len(row) == 1 and row[0].kind == "name" and typed not in self.declared.spelled:
            raise InputError(f"{typed} is not declared. Add `% rpsym dims {typed}` before this line.")
        if size is None:
            raise InputError(f"{brief(row)} cannot be a size. Use a number, or a name from `% rpsym dims`.")
        return size

    def _declared_only(self, term: n.Node) -> None:
        for part in term.free:
            if part in self._reading.shapes.equal:
                raise InputError("nothing here settles the size of I. Give it a subscript, as in I_p.")
            if self._reading.symbols.how.get(part.name, "declared") != "declared":
                raise InputError(f"{part.name} is not declared. Declare it before this line.")

    def _term(self, row: Row) -> n.Term:
        tree = parse(row, self._setting.notation)
        self._reading.prepare(tree, "=", tree, self._context)
        return self._reading.term(tree, self._context)

    def let(self, tokens: list[Token]) -> None:
        (_, head), *words = comments.keywords(tokens, (*_FLAGS, *_LAWS, *_PARAMETERS))
        row = unpunctuated(pieces_of(head))
        refuse_faults(row)
        signs = [piece.text for piece in row if piece.kind == "relation"]
        if signs not in ([r"\in"], [r"\sim"]):
            raise InputError("`let` takes names and a set. Write `% rpsym let x, y \\in \\mathbb{R}^{p}`.")
        left, right = split(row, lambda piece: piece.kind == "relation")
        flags, chosen = [word for word, _ in words if word in _FLAGS], None
        if signs == [r"\sim"]:
            shape, chosen = laws.normal(self._reading, parse(right, self._setting.notation), None, self._context)
        elif said := space(right):
            rows, columns = (*map(self._size, said.sizes), 1, 1)[:2]
            shape, flags = (rows, columns), [*said.flags, *flags]
        elif space(right[:1]):
            raise InputError(f"{brief(right[1:])} is not a flag or a law. {_CHOICES}")
        else:
            raise InputError(
                f"{brief(right)} is not a set that rpsym knows. Write one such as \\mathbb{{R}}^{{n \\times p}}."
            )
        if chosen := self._law(words, shape) or chosen:
            self._declared_only(chosen)
            self._declared_only(n.Zeros(*shape))
        for name in comments.names(left, "let x, y \\in \\mathbb{R}^{p}"):
            self._let(name, shape, flags, chosen)

    def _law(self, words: list[tuple[str, list[Token]]], shape: n.Shape) -> n.Law | None:
        kinds = [word for word, _ in words if word in _LAWS]
        parameters: dict[str, n.Term] = {}
        for word, tokens in words:
            row = unpunctuated(pieces_of(tokens))
            row = row[1:] if row and row[0].text == "=" else row
            if word not in _PARAMETERS:
                if row:
                    raise InputError(f"{brief(row)} is not a flag or a law. {_CHOICES}")
            elif len(kinds) != 1 or word not in _LAWS[kinds[0]] or word in parameters:
                laws_with_it = " or ".join(kind for kind, takes in _LAWS.items() if word in takes)
                raise InputError(f"`{word}` is given once, after the law {laws_with_it}.")
            else:
                parameters[word] = self._term(row)
        if len(kinds) > 1:
            raise InputError(f"a symbol has one law, not {' and '.join(kinds)}.")
        if "cov" in parameters:
            identity = n.Eye(shape[0] if shape[1] == 1 else shape[1])
            parameters["cov"] = self._reading.shapes.alike((identity, parameters["cov"]), "compare")[1]
        return law(kinds[0], shape, **parameters) if kinds else None

    def _let(self, piece: Piece, shape: n.Shape, flags: list[str], chosen: n.Law | None) -> None:
        if spell(piece.sup) == "2" and shape == n.SCALAR and set(flags) & set(ENTRY_FLAGS) and "integer" not in flags:
            piece = replace(piece, sup=())
        key = spell((piece,))
        name = names.function(Parser(self._setting.notation), piece)[0]
        found = [self.declared.names.get(each.typed) if isinstance(each, Name) else None for each in name.indices]
        indices = tuple(i for i in found if isinstance(i, n.Index))
        if not indices or len(indices) < len(found):
            if shape != n.SCALAR and not piece.sub:
                self.declared = self.declared.without(f"{key}_{{{SLOT}}}", f"{key}_{{{SLOT},{SLOT}}}")
            return self._declare(key, symbol(key, shape, flags, chosen, key))
        if len(set(indices)) != len(indices):
            raise InputError(f"{key} repeats an index, so it declares only some entries. Rename it.")
        sizes = [*(i.dim for i in indices), *(size for size in shape if size != 1)]
        if len(sizes) > 2 or shape[1] != 1 or (chosen and chosen.kind == "haar"):
            raise InputError(f"{key} has more than two indices in all. Rename it, or drop the index.")
        rows, columns = (*sizes, 1)[:2]
        if chosen and chosen.mean is not None and not chosen.mean.is_scalar:
            chosen = replace(chosen, mean=n.MatMul(n.Ones(rows), n.Transpose(chosen.mean)))
        if chosen and chosen.cov is not None and shape == n.SCALAR:
            raise InputError(f"{key} is a scalar. Give it `var`, not `cov`.")
        # The vector that holds a family of scalars u_i is u, unless u means something else.
        plain, other = spell((replace(piece, sub=()),)), self.declared.names.get(spell((replace(piece, sub=()),)))
        taken = other is not None and not (isinstance(other, n.Term) and other.shape[1] == 1 != other.shape[0])
        entries = shape == n.SCALAR and len(indices) == name.subs == len(name.parts) and not taken
        shown = plain if entries else name.template.replace(SLOT, r"\bullet")
        whole = symbol(shown, (rows, columns), flags, chosen, shown)
        member = n.Entry(whole, indices) if shape == n.SCALAR else n.MatMul(whole.T, n.Unit(indices[0], rows))
        if entries:
            self._declare(plain, whole)
        self._declare(name.template, Family(indices, member))
        self.declared = replace(self.declared, spelled={**self.declared.spelled, key: False})
        return None
