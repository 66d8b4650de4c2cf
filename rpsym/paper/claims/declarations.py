"""The `% rpsym dims`, `index` and `let` comments."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from rpsym.paper.claims import laws
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.shapes import size_of
from rpsym.paper.claims.sizes import compound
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
from rpsym.terms.declare import ENTRY_FLAGS, MATRIX_FLAGS, checked, function, law, symbol
from rpsym.terms.errors import InputError
from rpsym.terms.functions import OUTCOME, Function, Value
from rpsym.terms.opaque import SLOT

_FLAGS = (*ENTRY_FLAGS, "integer", *MATRIX_FLAGS)
_LAWS = {"gaussian": ("var", "mean", "cov"), "rademacher": ("var",), "iid": ("var", "kurtosis"), "haar": ()}
_PARAMETERS = ("var", "mean", "cov", "kurtosis")
_RANDOM = "random"
_QUALITIES = ("differentiable", "convex", "smooth", "lipschitz")
_FUNCTION = r"let f : \mathbb{R}^{d} \to \mathbb{R} smooth L strongly convex \mu"
_CHOICES = f"Choose from {', '.join((*_FLAGS, *_LAWS, _RANDOM))}."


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
        over = unpunctuated(pieces_of(rest[0][1]))
        size = None if spell(over) == r"\mathbb{N}" else self._size(over)
        for name in comments.names(pieces_of(letters), "index i, j over p", spaced=comments.is_spaced(letters)):
            key = spell((name,))
            natural = symbol(key, n.SCALAR, ["nonnegative", "integer"], latex=key)
            self._declare(key, natural if size is None else n.Index(key, size, key))
            self.declared = replace(self.declared, counters=self.declared.counters.union([key] * (size is None)))

    def _size(self, row: Row) -> n.Dim:
        refuse_faults(row)
        typed = spell(row)
        size = size_of(self.declared.names.get(typed))
        size = compound(row, lambda each: size_of(self.declared.names.get(each))) if size is None else size
        if size is None and len(row) == 1 and row[0].kind == "name" and typed not in self.declared.spelled:
            raise InputError(f"{typed} is not declared. Add `% rpsym dims {typed}` before this line.")
        if size is None:
            raise InputError(
                f"{brief(row)} cannot be a size. Use numbers and names from `% rpsym dims`, or their sums and products."
            )
        return size

    def _declared_only(self, term: n.Node) -> None:
        for part in sorted(term.free, key=lambda x: x in self._reading.shapes.equal):
            if part in self._reading.shapes.equal:
                raise InputError("nothing here settles the size of I. Give it a subscript, as in I_p.")
            if self._reading.symbols.how.get(part.name, "declared") != "declared":
                raise InputError(f"{part.name} is not declared. Declare it before this line.")

    def _term(self, row: Row) -> n.Term:
        tree = parse(row, self._setting.notation)
        self._reading.prepare(tree, "=", tree, self._context)
        return self._reading.term(tree, self._context)

    def let(self, tokens: list[Token]) -> None:
        if any(piece.kind == "relation" and piece.text == r"\to" for piece in pieces_of(tokens)):
            return self._functions(tokens)
        (_, head), *words = comments.keywords(tokens, (*_FLAGS, *_LAWS, *_PARAMETERS, _RANDOM))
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
            if not self._unknown(name, shape, flags, chosen, any(word == _RANDOM for word, _ in words)):
                self._let(name, shape, flags, chosen)
        return None

    def _unknown(self, piece: Piece, shape: n.Shape, flags: list[str], chosen: n.Law | None, is_random: bool) -> bool:
        """Declare a sequence or a variable of any law, if it is one."""
        key, name = spell((piece,)), names.function(Parser(self._setting.notation), piece)[0]
        indices = [each.text for each in name.indices if each.text in self.declared.indices]
        counted = not self.declared.counters.isdisjoint(indices)
        if not (counted or is_random):
            return False
        if chosen or len(indices) > counted or (counted and len(name.indices) > 1):
            raise InputError(
                f"{key} is a sequence or has any law, so it takes no named law and no index but one over \\mathbb{{N}}."
            )
        plain = name.template.replace(f"_{{{SLOT}}}", "").replace(f"^{{{SLOT}}}", "")
        is_free = plain not in self.declared.spelled and SLOT not in plain
        shown = key if not counted else plain if is_free else name.template.replace(SLOT, r"\bullet")
        kind, source = "sequence" if counted else "variable", OUTCOME if is_random else None
        f = checked(Function(shown, kind, shape, flags=frozenset(flags), source=source, latex=shown))
        counters = tuple(x for each in indices if isinstance(x := self.declared.names[each], n.Symbol))
        value = Value(f, counters)
        self._declare(name.template if counted else key, Family(counters, value) if counted else value)
        return True

    def _functions(self, tokens: list[Token]) -> None:
        (_, head), *words = comments.keywords(tokens, (*_QUALITIES, "strongly"))
        row = unpunctuated(pieces_of(head))
        refuse_faults(row)
        left, *sets = split(row, lambda piece: piece.is_sign(":") or piece.text == r"\to")
        if len(sets) != 2:
            raise InputError(f"a function takes a name, a colon and two sets. Write `% rpsym {_FUNCTION}`.")
        *takes, returns = map(self._whole_space, (*split(sets[0], lambda piece: piece.is_sign(r"\times")), sets[1]))
        given: dict[str, Any] = {}
        for (before, _), (word, rest) in pairwise([("", head), *words]):
            quality, constant = f"strongly_{word}" if before == "strongly" else word, unpunctuated(pieces_of(rest))
            if quality.startswith("strongly_") and word != "convex":
                raise InputError(f"`strongly` stands before `convex`. Write `% rpsym {_FUNCTION}`.")
            if bool(constant) != (quality in ("smooth", "strongly_convex", "lipschitz")):
                raise InputError(f"`{word}` takes {'no' if constant else 'a'} constant. Write `% rpsym {_FUNCTION}`.")
            given[quality] = self._term(constant) if constant else True
            if constant:
                self._declared_only(given[quality])
        if given.pop("strongly", False) and "strongly_convex" not in given:
            raise InputError(f"`strongly` stands before `convex`. Write `% rpsym {_FUNCTION}`.")
        for piece in comments.names(left, _FUNCTION):
            name = names.function(Parser(self._setting.notation), piece)[0]
            indices = [self.declared.names.get(each.text) for each in name.indices]
            if indices[1:] or not all(isinstance(each, n.Index) for each in indices):
                raise InputError(f"{name.typed} may have one index, which `% rpsym index i over n` has to declare.")
            over = next((each.dim for each in indices if isinstance(each, n.Index)), None)
            shown = name.text if indices else name.typed
            f = function("f", *takes, returns=returns, over=over, latex=shown, **given)
            declared = self.declared.including(name.template, None, self._number, function=True)
            self.declared = replace(
                declared,
                functions={**declared.functions, name.template: replace(f, name=shown)},
                spelled={**declared.spelled, shown: True},
            )

    def _whole_space(self, row: Row) -> n.Shape:
        if (said := space(row)) is None or said.flags:
            raise InputError(f"{brief(row)} is not a whole real space. Write one such as \\mathbb{{R}}^{{d}}.")
        rows, columns = (*map(self._size, said.sizes), 1, 1)[:2]
        return rows, columns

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
