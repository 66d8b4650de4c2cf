"""The symbols of a reading: those that comments declare, and those made from what the paper states and shows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from rpsym.paper.claims.context import Context, Inexact, OpenIndex, Value
from rpsym.paper.claims.shapes import ZERO, Shapes, is_dimension, size_of
from rpsym.paper.claims.sizes import compound
from rpsym.paper.facts.declared import Family, Meaning
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.infer.kinds import ANY, MATRIX, ORDERS, ROW, SCALAR, VECTOR, WORDS, is_capital
from rpsym.paper.infer.labelling import Evidence, Labels, fixed
from rpsym.paper.infer.spaces import lesser_value, said_by
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import Row, outside, spell, split
from rpsym.paper.syntax.tree import Name, Tree, inside, letter, names_in
from rpsym.paper.tex.tokens import tokenize
from rpsym.paper.tex.vocabulary import IDENTITIES, VARIABLES
from rpsym.records.document import SymbolReading
from rpsym.terms import functions
from rpsym.terms import nodes as n
from rpsym.terms.declare import ENTRY_FLAGS, MATRIX_FLAGS, stated_flags, symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Dim, Term
from rpsym.terms.opaque import RANGE, SLOT, Call, is_event, named_events
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import walk

_UNITS = ("e", *(rf"\{font}{{e}}" for font in ("mathbf", "boldsymbol", "vec", "mathsf")))
_COUNTERS = (*"ijklmnstKNT", r"\ell")
_SIZES = (*"dkmnDKMN", r"\ell")
_LARGEST_SAMPLE = 18
_BOLD = (r"\mathbf", r"\boldsymbol", r"\vec")
_SQUARE = tuple(flag for flag in MATRIX_FLAGS if flag != "orthonormal")


class Owner(Protocol):
    """The reading that the symbols belong to."""

    evidence: Evidence
    scope: Scope
    exact: bool
    unsized: bool
    shapes: Shapes
    labels: Labels
    doubts: dict[str, None]

    def term(self, tree: Tree, context: Context) -> Term: ...


class Symbols:
    def __init__(self, reading: Owner) -> None:
        self._reading = reading
        self._made: dict[str, n.Symbol] = {}
        self._shapes: dict[tuple[str, int], n.Shape] = {}
        self._whole: set[str] = set()
        # For the name of each symbol or opaque term: its letters, the statements behind its flags, and how it was read.
        self.letters: dict[str, frozenset[str]] = {}
        self.backing: dict[str, list[Statement]] = {}
        self.how: dict[str, str] = {}
        # The lesser value of each name that is either that or 1, and the statement that says so.
        self.binary: dict[str, tuple[int, Statement]] = {}
        # The open sizes of the matrices that the paper does not state to be square.
        self.oblong: list[n.Shape] = []
        # The letters that some operator has bound, and the vectors that are typed as lists of members.
        self.bound: set[str] = set()
        self.lists: set[n.Symbol] = set()

    def kind(self, term: Term) -> int:
        rows, columns = term.shape
        return SCALAR if term.is_scalar else VECTOR if columns == 1 else ROW if rows == 1 else MATRIX

    def declared_kind(self, leaf: Tree, context: Context) -> int:
        """The kind of a leaf if it is not to be inferred. ANY leaves it to a definition or an entry."""
        name = leaf.parts[0] if leaf.kind == "call" else leaf
        if not isinstance(name, Name):
            return 0
        declared = context.setting.declared
        if not (declared.spelled or context.bound):
            return 0
        meaning = context.bound.get(name.typed, declared.names.get(name.typed))
        if leaf.kind == "call":
            return ANY if declared.spelled.get(name.typed) or declared.spelled.get(name.text) else 0
        if meaning is not None:
            return self.kind(meaning) if isinstance(meaning, Term) else SCALAR
        if isinstance(family := declared.names.get(name.template), Family):
            return self.kind(family.member)
        if name.typed in declared.spelled:
            return ANY
        if self._as_entry(name, context):
            return SCALAR
        indexed = name.subs == len(name.parts) == 1 and context.setting.notation.is_index(name.parts[0].text)
        return VECTOR if name.text in _UNITS and indexed and not any(self.stated(name, name.key)) else 0

    def prepare(self, trees: Sequence[Tree], context: Context) -> None:
        """Note the letters that count or measure, before any of them is made a real number."""
        parts = [part for tree in trees for part in inside(tree)]
        ranges = [part.parts[1].parts for part in parts if part.kind == "scripts" and part.text == RANGE]
        self._whole |= {name.typed for ends in ranges for end in ends if _is_affine(end) for name in names_in(end)}
        # A T that numbers a member is no matrix where it stands above something else.
        numbering = (index for part in parts if isinstance(part, Name) for index in part.indices)
        if letter("T") in numbering and any(part.kind == "transpose" and part.text == "T" for part in parts):
            self._reading.labels.chosen["T"] = SCALAR
        for name in (part for part in parts if isinstance(part, Name)):
            indices = (each for index in name.indices if _is_affine(index) for each in names_in(index))
            self._whole |= {each.typed for each in indices if context.setting.notation.is_index(each.text)}
            if not self.declared_kind(name, context) and not fixed(name):
                self.shape(name.key, self._family(name), name)
        for low, high in ranges:
            if low == Tree("number", "1") and isinstance(high, Name) and not high.indices:
                self._size_named(high.typed, context)

    def _family(self, name: Name) -> str:
        """The members that have one shape. A number, and a letter that never counts, are only labels."""
        is_index = self._reading.scope.link.setting.notation.is_index
        letters = (each.text for index in name.indices for each in names_in(index))
        return name.template if any(each in _COUNTERS or is_index(each) for each in letters) else name.typed

    def _size_named(self, typed: str, context: Context) -> Dim:
        if is_dimension(declared := context.setting.declared.names.get(typed)):
            assert isinstance(declared, n.Symbol)
            return declared
        key = (
            typed if declared is None and (typed not in self._made or is_dimension(self._made[typed])) else "#" + typed
        )
        if key not in self._made:
            self._made[key] = symbol(typed, n.SCALAR, ["dimension"], latex=typed)
            self.letters[typed], self.how[typed] = frozenset((typed,)), "inferred"
            # A count that was read as a number before any name had it for a size is that size.
            number = self._made[typed] if key != typed and declared is None and typed not in self.bound else None
            if number is not None and number.is_scalar and ("integer" in number.flags or typed in _SIZES):
                self._reading.shapes.equal[number] = self._made[key]
        return self._made[key]

    def size(self, row: Row, context: Context) -> Dim:
        """A formula that would make every instance large, as 16 d^2 does, is one size of its own."""
        typed, sample = spell(row), compound(row, lambda _: 3)
        small = isinstance(sample, int) and (sample <= _LARGEST_SAMPLE or typed.isdecimal())
        if not small or typed in context.setting.declared.names:
            return self._size_named(typed, context)
        return compound(row, lambda each: self._size_named(each, context))  # type: ignore[return-value]

    def known_size(self, row: Row, context: Context) -> Dim | None:
        """A size all of whose letters are sizes already."""
        return compound(row, lambda typed: size_of(context.setting.declared.names.get(typed, self._made.get(typed))))

    def shape(self, key: str, family: str, name: Name | None = None) -> n.Shape:
        """The shape of a name or an opaque term: as stated, or with open sizes."""
        reading = self._reading
        kind = reading.labels.chosen.get(reading.labels.key(name) if name and name.key == key else key, SCALAR)
        if (family, kind) not in self._shapes:
            sizes: list[Dim] = []
            for statement in self.stated(name, key) if name else ():
                said = said_by(statement)
                if said and said.sizes and said.kind == kind and not sizes:
                    sizes = [self.size(size, Context(statement.setting, reading.scope)) for size in said.sizes]
                    sizes = [size for size in sizes if size != 1]
            if reading.unsized and sizes:
                own = {size: reading.shapes.open_size() for size in sizes}
                sizes = [own[size] for size in sizes]
                self.oblong += [(sizes[0], sizes[1])] if len(own) == 2 and reading.labels.how[key] == "stated" else []
            count = {SCALAR: 0, MATRIX: 2}.get(kind, 1)
            sizes = sizes[:count] if len(sizes) >= count else [reading.shapes.open_size() for _ in range(count)]
            rows, columns = (*[1] * (kind == ROW), *sizes, 1, 1)[:2]
            self._shapes[family, kind] = rows, columns
        rows, columns = self._shapes[family, kind]
        return reading.shapes.size(rows), reading.shapes.size(columns)

    def has_squared(self) -> bool:
        """Whether a matrix with two stated sizes has had to be square."""
        size = self._reading.shapes.size
        return any(size(rows) == size(columns) for rows, columns in self.oblong)

    def stated(self, name: Name, key: str) -> list[Statement]:
        return self._reading.evidence.stated(self._reading.scope, name, key)

    def flags(self, name: Name, key: str, shown: str) -> tuple[n.Shape, frozenset[str]]:
        """The shape of a name and the flags that are stated for it, as far as they fit."""
        shape = self.shape(key, self._family(name) + "(" * ("(" in key), name)
        found: dict[str, Statement] = {}
        for statement in self.stated(name, key):
            said = said_by(statement)
            if (low := lesser_value(statement)) is not None and shape == n.SCALAR and self._is_latest(statement):
                self.binary.setdefault(shown, (low, statement))
            # A whole number is taken to be fixed under every mean, which a random count is not.
            is_count = name.text in VARIABLES or "random" in statement.setting.prose
            for flag in (statement.quality, *(said.flags if said else ())):
                fits = (
                    flag in MATRIX_FLAGS
                    if 1 not in shape
                    else flag in ENTRY_FLAGS or (flag == "integer" and shape == n.SCALAR and not is_count)
                )
                if fits and (flag not in _SQUARE or self._reading.shapes.unify([shape])):
                    found.setdefault(flag, statement)
        shape = self._reading.shapes.size(shape[0]), self._reading.shapes.size(shape[1])
        self.backing[shown] = list(dict.fromkeys([*self.backing.get(shown, ()), *found.values()]))
        self.letters[shown] = frozenset((name.text,))
        stated = found or self._reading.labels.how[key] == "stated"
        self.how[shown] = "stated" if stated else "inferred"
        return shape, symbol("x", shape, found).flags

    def _is_latest(self, declaration: Statement) -> bool:
        """Whether no statement since gives the name another set, such as an interval."""
        scope, own = self._reading.scope, declaration.left[0].text
        since = (x for x in scope.earlier(own) if declaration.precedes(x) and x.precedes(scope.link))
        sets = (x for x in since if x.left and x.left[0].text == own)
        sets = (x for x in sets if x.sign.text == r"\in" or (x.sign.text in ORDERS and spell(x.right) == "1"))
        return all(spell(x.right) == spell(declaration.right) for x in sets)

    def plain(self, name: Name, context: Context) -> n.Symbol:
        """The one symbol of a name that has no indices."""
        twin = name.text in context.twins
        typed = f"{{{name.typed}}}'" if twin else name.typed
        if typed not in self._made:
            shape, flags = self.flags(name, name.key, typed)
            flags |= {"integer"} if name.typed in self._whole and shape == n.SCALAR else set()
            flags |= {"positive", "nonnegative"} if typed == r"\pi" and shape == n.SCALAR else set()
            self._made[typed] = n.Symbol(typed, shape, flags, None, typed)
        return self._reading.shapes.settled(self._made[typed])

    def dummy(self, typed: str, function: str, like: Term) -> n.Symbol:
        """A variable for a derivative that is taken at some other point."""
        shape = self._reading.shapes.settled(like).shape
        made = self._made.setdefault(f"{function} {self.kind(like)} {typed}", n.Symbol(typed, shape, latex=typed))
        return self._reading.shapes.settled(made)

    def twin(self, declared: n.Symbol) -> n.Symbol:
        name = f"{{{declared.name}}}'"
        self.how[name] = "declared"
        return self._made.setdefault(name, replace(fresh(declared), name=name, latex=name))

    def number(self, tree: Tree, context: Context) -> Term:
        """An index as a term. A letter there is never written out, since it may be only a label."""
        if not isinstance(tree, Name) or tree.parts:
            return self._reading.term(tree, context)
        meaning = context.bound.get(tree.typed, context.setting.declared.names.get(tree.typed))
        if isinstance(meaning, n.Symbol) and tree.text in context.twins:
            return self.twin(meaning)
        if isinstance(meaning, functions.Value) and tree.typed not in context.bound and not self._reading.exact:
            return Call(tree.typed, (), meaning.shape, meaning.function.flags)
        if isinstance(meaning, Term):
            return self._reading.shapes.settled(meaning)
        if meaning is not None and self._reading.exact:
            raise Inexact(outside(f"the index {tree.typed}, used as a number,"))
        self._whole |= {tree.typed} if meaning is not None else set()
        return self.plain(tree, context)

    def count(self, tree: Tree, context: Context) -> Term:
        """What picks a member of a declared sequence or family of functions, or ends a range."""
        if isinstance(tree, Name) and self.is_position(tree, context) and (index := self._range(tree, context)):
            return n.as_term(index)
        if not n.is_integer(found := self.number(tree, context)):
            raise Inexact(f"{found} is not declared to be an integer.")
        return found

    def lookup(self, name: Name, context: Context) -> Term | None:
        """The meaning of a name that is bound or declared, or of a member or an entry of such a one."""
        names = context.setting.declared.names
        meaning: Value | Meaning | None = context.bound.get(name.typed, names.get(name.typed))
        if meaning is not None and not isinstance(meaning, Family):
            summed = [
                each.text
                for each in names_in(name)[1:]
                if isinstance(context.bound.get(each.typed), n.Index | OpenIndex)
            ]
            if summed and name.typed not in context.bound:
                raise InputError(
                    f"{name.typed} is declared as one quantity, but here {summed[0]} runs over a range. "
                    f"Put `% rpsym index {summed[0]} over n`, with its range, before that declaration."
                )
            if (
                name.indices
                and any(each.typed in context.bound for each in names_in(name)[1:])
                and name.typed not in context.bound
            ):
                return None
            self.note_declared(meaning, name)
            return self.number(replace(name, parts=()), context)
        if not self._reading.exact:
            return None
        if isinstance(family := names.get(name.template), Family) and isinstance(family.member, functions.Value):
            self.note_declared(family.member.function, name)
            return family.member.function[self.count(name.indices[0], context)]  # type: ignore[no-any-return]
        if isinstance(family, Family) and all(self.is_position(i, context) for i in name.indices):
            self.note_declared(family.member, name)
            sizes = (i.dim for i in family.indices if isinstance(i, n.Index))
            positions = [self.position(index, size, context) for index, size in zip(name.indices, sizes, strict=True)]
            return substitute(family.member, dict(zip(family.indices, positions, strict=True)))
        return None

    def note_declared(self, meaning: object, name: Name) -> None:
        if not isinstance(meaning, n.Node):
            return
        for part in meaning.free:
            self.how.setdefault(part.name, "declared")
            # A size or a parameter of its law has letters of its own.
            own = not any(part in other.free and part != other for other in meaning.free)
            self.letters.setdefault(part.name, frozenset((name.text if own else part.name,)))

    def _as_entry(self, name: Name, context: Context) -> tuple[Name, tuple[Tree, ...]] | None:
        """The declared vector or matrix of which the name is an entry, and the subscripts that pick it."""
        declared, subs = context.setting.declared, name.parts[: name.subs]
        for count in range(name.subs):
            sub = ",".join(map(_typed, subs[:count]))
            typed = name.text + (f"_{sub}" if len(sub) == 1 else f"_{{{sub}}}" if sub else "")
            typed += name.typed[name.typed.rindex("^") :] if name.mark else ""
            owner = Name(
                "name", name.text, (*subs[:count], *name.parts[name.subs :]), subs=count, mark=name.mark, typed=typed
            )
            meaning = context.bound.get(typed, declared.names.get(typed, declared.names.get(owner.template)))
            meaning = meaning.member if isinstance(meaning, Family) else meaning
            whole = (
                not meaning.is_scalar if isinstance(meaning, Term) else meaning is None and typed in declared.spelled
            )
            if whole and all(self.is_position(each, context) or each.text == ":" for each in subs[count:]):
                numbered = any(each.kind == "number" for each in subs[count:])
                rival = numbered and (
                    any(key.startswith(name.text + "_") and key[-1].isdigit() for key in declared.spelled)
                    or any(_names_a_point(each) for each in self._reading.scope.about([name.text]))
                )
                return None if rival else (owner, subs[count:])
        return None

    def entry(self, name: Name, context: Context) -> Term | None:
        """An entry of a vector or a matrix, in an exact reading."""
        reading = self._reading
        if found := self._as_entry(name, context):
            owner = reading.term(found[0], context)
            return None if owner.is_scalar else self.picked(owner, found[1], context)
        indexed = [index for index in name.indices if self.is_position(index, context) and index.kind != "number"]
        if not indexed:
            return None
        subs, known = name.parts[: name.subs], [self._range(index, context) for index in indexed]
        sizes = [each.dim for each in known if each]
        if name.text in (*IDENTITIES, r"\delta") and len(indexed) == name.subs == 2 and sizes:
            return self.picked(n.Eye(sizes[0]), subs, context)
        if name.text in _UNITS and name.subs == 1 and sizes and reading.labels.chosen.get(name.key) != SCALAR:
            return n.Unit(self.position(subs[0], sizes[0], context), sizes[0])
        reading.doubts[f"{name.typed} is not declared."] = None
        whole = replace(
            name,
            parts=(),
            subs=0,
            typed=name.text + (f"^{{{name.mark}}}" if len(name.mark) > 1 else f"^{name.mark}" * bool(name.mark)),
        )
        wanted = VECTOR if name.subs == 1 else MATRIX
        for spelling in (whole, *(letter(f"{font}{{{name.text}}}") for font in _BOLD if not name.mark)):
            kind = self.declared_kind(spelling, context) or reading.labels.chosen.get(spelling.key)
            if reading.labels.chosen.get(name.key) != SCALAR or not len(indexed) == name.subs == len(name.parts):
                break
            if kind == wanted:
                return self.picked(reading.term(spelling, context), subs, context)
            if not kind and (absent := self._absent_owner(spelling, wanted, sizes, context)) is not None:
                return self.picked(absent, subs, context)
        return self._member(name, known, context)

    def _absent_owner(self, name: Name, kind: int, sizes: list[Dim], context: Context) -> Term | None:
        """A vector or a matrix that the link does not show, if the paper states or defines it with these sizes."""
        reading = self._reading
        about = (each for each in context.scope.about([name.text]) if each not in context.unfolding)
        defined = any(each.role == "definition" and each.head and each.head.key == name.typed for each in about)
        if len(sizes) != (1 if kind == VECTOR else 2) or not reading.labels.takes(name, kind, stated=not defined):
            return None
        with suppress(InputError):
            owner = reading.term(name, context)
            if self.kind(owner) == kind and reading.shapes.unify(zip(sizes, owner.shape, strict=False)):
                return owner
        del reading.labels.chosen[name.key]
        return None

    def _member(self, name: Name, known: list[n.Index | None], context: Context) -> Term:
        """A family of scalars or vectors is held in one vector or matrix."""
        shape = self.shape(name.key, name.template, name)
        indices = [i for i in known if i]
        sizes = [*(i.dim for i in indices), *(size for size in shape if size != 1)]
        if len(indices) != len(name.indices) or len(sizes) > 2 or shape[1] != 1:
            raise Inexact(f"{name.typed} is one of a family that rpsym cannot compute with.")
        rows, columns = (*sizes, 1)[:2]
        typed = name.template.replace(SLOT, r"\bullet ")
        self.how[typed], self.letters[typed] = "inferred", frozenset((name.text,))
        whole = self._reading.shapes.settled(
            self._made.setdefault(typed, n.Symbol(typed, (rows, columns), latex=typed))
        )
        if whole.shape[0] != rows:
            raise Inexact(f"{name.typed} is summed over two ranges.")
        return n.Entry(whole, tuple(indices)) if shape == n.SCALAR else n.MatMul(whole.T, n.Unit(indices[0], rows))

    def _range(self, index: Tree, context: Context) -> n.Index | None:
        meaning = context.bound.get(_typed(index), context.setting.declared.names.get(_typed(index)))
        if isinstance(meaning, OpenIndex) and (known := meaning.index or meaning.declared):
            return meaning.over(known.dim)
        return self._reading.shapes.settled(meaning) if isinstance(meaning, n.Index) else None

    def is_position(self, index: Tree, context: Context) -> bool:
        meaning = context.bound.get(_typed(index), context.setting.declared.names.get(_typed(index)))
        counted = index.kind == "number" and index.text.isdecimal() and 0 < int(index.text[:9]) < 10**8
        return counted or (isinstance(index, Name) and isinstance(meaning, n.Index | OpenIndex))

    def position(self, index: Tree, dim: Dim, context: Context) -> n.Position:
        if not self.is_position(index, context):
            raise Inexact(f"{_typed(index)} is not a declared index, so it picks no entry.")
        meaning = context.bound.get(_typed(index), context.setting.declared.names.get(_typed(index)))
        if isinstance(meaning, OpenIndex):
            meaning = meaning.over(self._reading.shapes.size(dim))
        if not isinstance(meaning, n.Index):
            return int(index.text)
        self._reading.shapes.unify([(dim, meaning.dim)])
        return self._reading.shapes.settled(meaning)

    def picked(self, term: Term, subs: Sequence[Tree], context: Context) -> Term:
        """An entry, or with a colon a row or a column."""
        if len(subs) == 1 and subs[0].kind == "number" and len(subs[0].text) == 2 and 1 not in term.shape:
            subs = [Tree("number", digit) for digit in subs[0].text]
        if term.is_scalar or len(subs) not in ((1, 2) if 1 in term.shape else (2,)):
            raise Inexact(f"this subscript does not pick an entry of {n.described(term)}.")
        rows, columns = term.shape
        shapes = self._reading.shapes
        if len(subs) == 1:
            position = self.position(subs[0], columns if rows == 1 else rows, context)
            return n.Entry(shapes.settled(term), (position,))
        if subs[0].text == ":":
            return shapes.multiply([term, n.Unit(self.position(subs[1], columns, context), shapes.size(columns))])
        if subs[1].text == ":":
            return shapes.multiply(
                [n.Transpose(n.Unit(self.position(subs[0], rows, context), shapes.size(rows))), term]
            )
        positions = self.position(subs[0], rows, context), self.position(subs[1], columns, context)
        return n.Entry(shapes.settled(term), positions)

    def built_in(self, name: Name, context: Context) -> Term | None:
        """The identity, and the vectors of ones and of zeros, with the size that a subscript may give."""
        kinds, kind = fixed(name), self._reading.labels.chosen.get(name.key)
        if not kinds or name.mark or name.text in context.setting.declared.spelled or (kind == SCALAR and kinds != ANY):
            return None
        if kinds == ANY and not name.subs:
            return ZERO
        script = split(pieces_of(list(tokenize(name.typed)))[0].sub, lambda piece: piece.is_sign(r"\times", ","))
        sizes = [size for row in script if (size := self.known_size(row, context)) is not None]
        # Two letters beneath a zero are its two sizes.
        sizes = sizes if len(sizes) == len(script) and (kinds != ANY or len(sizes) >= name.subs) else []
        subs = [part for each in name.parts for part in (each.parts if each.text == r"\times" else [each])]
        # What is no size may be the set of an indicator.
        is_set = self._reading.scope.facts.says(["indicator"]) and any(is_capital(each.text) for each in subs)
        if not sizes and (is_set or any(each.kind == "opaque" for each in subs)):
            return None
        for sub in () if sizes else subs:
            known = size_of(context.setting.declared.names.get(_typed(sub), self._made.get(_typed(sub))))
            known = int(sub.text) if sub.kind == "number" and sub.text.isdecimal() and int(sub.text[:9]) else known
            if (
                known is None
                and isinstance(sub, Name)
                and not sub.parts
                and sub.typed not in (*self._made, *context.bound)
            ):
                known = self._size_named(sub.typed, context)
            sizes.append(self._reading.shapes.open_size() if known is None else known)
        if kinds == ANY:
            return n.Zeros(*(*sizes, 1)[:2])
        size = [*(size for size in sizes if size != 1), self._reading.shapes.open_size()][0]
        return n.Ones(size) if kinds & VECTOR else n.Eye(size)

    def member(self, name: Name, context: Context) -> Term:
        """A name that has no meaning but its own. With indices it is an opaque function of them."""
        family = context.setting.declared.names.get(name.template)
        if not name.indices:
            return self.plain(name, context)
        if self._reading.exact:
            if any(each.typed in context.bound for each in names_in(name)[1:]):
                raise Inexact(f"{name.typed} is one of a family that rpsym cannot compute with.")
            if name.text in context.setting.declared.spelled and not self.stated(name, name.key):
                self._reading.doubts[f"{name.typed} may be a part of {name.text}."] = None
            return self.plain(name, context)
        template = f"{{{name.template}}}'" if name.text in context.twins else name.template
        shape, flags = self.flags(name, name.key, template)
        if isinstance(family, Family):
            shape, self.how[template] = family.member.shape, "declared"
        indices = tuple(self.number(index, context) for index in name.indices)
        template += f"_{{{','.join([SLOT] * (len(indices) - template.count(SLOT)))}}}" * (
            len(indices) > template.count(SLOT)
        )
        return self._reading.shapes.settled(Call(template, indices, shape, flags, len(indices)))

    def listed(self, member: Term, indices: Sequence[n.Symbol], limits: Sequence[Term]) -> n.Symbol:
        """The vector (x_1, ..., x_n), as one symbol."""
        is_whole = limits[0] == n.as_term(1) and is_dimension(limits[1]) and member.is_scalar
        if not (is_whole and isinstance(member, Call) and member.is_member and member.args == tuple(indices)):
            raise Inexact(outside("a list of entries"))
        made = self.holder(member, limits[1])
        self.lists.add(made)
        return made

    def holder(self, member: Call, size: Any, flags: frozenset[str] = frozenset()) -> n.Symbol:
        """The vector of the first so many members of a family, or the matrix with them as its columns."""
        name = member.name.replace(SLOT, f"1:{size}")
        shape = (size, 1) if member.is_scalar else (member.shape[0], size)
        flags |= member.flags & {"positive", "nonnegative"}
        self.letters[name], self.how[name] = self.letters.get(member.name, frozenset()), "inferred"
        self.backing[name] = self.backing.get(member.name, [])
        made = self._made.setdefault(
            f"{name} {member.is_scalar} {sorted(flags)}", n.Symbol(name, shape, flags, None, name)
        )
        return self._reading.shapes.settled(made)

    def readings(self, *formulas: n.Node) -> tuple[SymbolReading, ...]:
        found: dict[str, SymbolReading] = {}
        events = named_events(*formulas)
        for part in walk(*formulas):
            if isinstance(part, n.Symbol | Call) and part.name in self.how and not is_event(part):
                words = ["size" if is_dimension(part) else WORDS[self.kind(part)]]
                words += [] if part.is_scalar else [" x ".join(str(size) for size in part.shape if size != 1)]
                flagged = n.Symbol("x", part.shape, part.flags)
                words += [] if is_dimension(part) else stated_flags(flagged)
                words += [str(part.law)] if isinstance(part, n.Symbol) and part.law else []
                words = ["event"] if part in events else words
                name = part.name.replace(SLOT, r"\cdot ").replace(" }", "}").replace(" )", ")")
                found[name] = SymbolReading(name, ", ".join(words), self.how[part.name])  # type: ignore[arg-type]
        return tuple(found.values())


def _names_a_point(statement: Statement) -> bool:
    """Whether it brings in a numbered vector, such as x_1, which is then no entry of x."""
    words = statement.setting.prose
    brought = statement.role == "mention" and not {"points", "vectors"}.isdisjoint(words)
    said = said_by(statement) if statement.role == "declaration" else None
    return bool(statement.left[:1] and statement.left[0].sub) and (
        brought or (said is not None and said.kind != SCALAR)
    )


def _typed(tree: Tree) -> str:
    return tree.typed if isinstance(tree, Name) else tree.text


def _is_affine(tree: Tree) -> bool:
    """Whether it only adds and subtracts letters and numbers, so that it is whole only if they are."""
    return tree.kind in ("name", "number") or (tree.kind in ("add", "negative") and all(map(_is_affine, tree.parts)))
