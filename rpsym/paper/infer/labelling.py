"""Choose a kind for each name of a link.

A comment decides. Otherwise the link itself has to make sense, and within that the nearest other use decides, then the
font. Where nothing does, a capital is a matrix, which proves the least.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar, cast

from rpsym.cache.questions import Watched
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.paper.infer.kinds import (
    ANY,
    EULER,
    MATRIX,
    ORDERS,
    ROW,
    SCALAR,
    VECTOR,
    WORDS,
    is_capital,
    is_covariance,
    is_leaf,
    key_of,
    kinds,
    samples_in,
)
from rpsym.paper.infer.spaces import Space, said_by, space
from rpsym.paper.syntax import names, standard
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.notation import nearest
from rpsym.paper.syntax.parser import Parser, parse
from rpsym.paper.syntax.pieces import Row, spell
from rpsym.paper.syntax.tree import PART, Name, Tree, names_in
from rpsym.paper.syntax.tree import inside as within
from rpsym.paper.tex.vocabulary import CLAIMS, DEFINING, IDENTITIES, PROBABILITIES, VARIABLES
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Relation
from rpsym.terms.opaque import COMPARING, ORDERING

UNKNOWN = SCALAR | VECTOR | MATRIX
_OF_ARRAYS = ("transpose", "norm", "inner", "block")
_COUNTS = ("k", "n", "t")  # Not even the kind that another name seems to have makes these matrices.
_WITNESSES = 10
_LOOK = 60
_NEAR = 120  # formulas. A statement from farther away may be about another use of the letter.
_BOLD = (r"\mathbf", r"\boldsymbol", r"\vec")
_SIGNS = (*CLAIMS, *DEFINING, r"\gets", r"\approx", r"\propto", r"\lesssim")
_T = TypeVar("_T")
Sides = tuple[Tree, str, Tree]
# How early a leaf is decided, and the kinds to try.
Plan = tuple[int, Sequence[int]]


class Evidence(Watched):
    """The trees of a paper's statements, and what each shows about the kinds of its names. All are found on demand."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._trees: dict[tuple[int, int, frozenset[str]], Tree | InputError] = {}
        self._rows: list[Row] = []  # They are known by their addresses, which must not be used again.
        self._shown: dict[tuple[Statement, str], int] = {}
        self._keys: dict[Statement, set[str]] = {}
        self._possible: dict[tuple[str, str, Statement], tuple[int, bool]] = {}
        self._said: dict[Statement, Space | None] = {}
        self._subjects: dict[Statement, dict[str, Name]] = {}
        self._places: dict[str, list[int]] = {}
        # The hypotheses of comments that read alike at every link, and None for the others.
        self.plain: dict[Statement, Relation | None] = {}

    def tree(self, statement: Statement, row: Row, bound: frozenset[str] = frozenset()) -> Tree:
        """Something may be put in the place of the `bound` letters, so they show wherever they stand."""
        key = id(row), statement.setting.at, bound
        if key not in self._trees:
            self._rows.append(row)
            try:
                self._trees[key] = parse(row, statement.setting.notation, bound)
            except InputError as error:
                self._trees[key] = error
        if isinstance(found := self._trees[key], InputError):
            raise found.with_traceback(None)
        return found

    def head(self, statement: Statement) -> Tree:
        """The left side of a definition. A bracket there holds parameters, and a letter above counts iterations."""
        head, notation = statement.head, statement.setting.notation
        assert head is not None
        key = id(head), statement.setting.at, frozenset[str]()
        if key not in self._trees:
            if statement.setting.commented and head.name.sup and head.parameters is None:
                notation = replace(notation, declared={**notation.declared, spell((head.name,)): False})
            parser, name = Parser(notation), head.name
            if head.parameters is None:
                tree = names.read(parser, name)
                self._trees[key] = tree.parts[2] if tree.kind == "raised" else tree
            else:
                self._trees[key] = parser.call(name, grouped(statement.left)[-1])
        return cast(Tree, self._trees[key])

    def stated(self, scope: Scope, name: Name, key: str) -> list[Statement]:
        """The statements in force that give this name, or all of its family, a set or a property."""
        found = []
        for statement in scope.descriptions(name.text):
            if statement not in self._subjects:
                self._subjects[statement] = self._subject(statement)
            if subject := self._subjects[statement].get(key):
                general = subject.template == name.template and all(isinstance(i, Name) for i in subject.indices)
                if subject.typed == name.typed or (
                    general and all(statement.setting.notation.is_index(i.text) for i in subject.indices)
                ):
                    found.append(statement)
        return found

    def _subject(self, statement: Statement) -> dict[str, Name]:
        """The name that it describes, if any, by its key."""
        try:
            subject = self.tree(statement, statement.before[0].left if statement.before else statement.left)
        except InputError:
            return {}
        called = subject.kind == "call"
        subject = subject.parts[0] if called else subject
        return {subject.key + "(" * called: subject} if isinstance(subject, Name) else {}

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_trees": {}, "_rows": []}  # It is keyed by addresses.

    def _near(self, letter: str, link: Statement) -> Iterator[Statement]:
        statements = self._facts.by_letter.get(letter, [])
        if letter not in self._places:
            self._places[letter] = [each.setting.at for each in statements]
        return map(statements.__getitem__, nearest(self._places[letter], link.setting.at))

    def possible(self, name: Name, key: str, link: Statement) -> tuple[int, bool]:
        """The kinds that the nearest uses leave, and whether the paper states the kind."""
        if (asked := (name.text, key, link)) not in self._possible:
            self._possible[asked] = self._left_by_uses(*asked)
        return self._possible[asked]

    def _left_by_uses(self, letter: str, key: str, link: Statement) -> tuple[int, bool]:
        left, seen = UNKNOWN, 0
        for at, statement in enumerate(self._near(letter, link)):
            said = self._said_by(statement) if statement.quality or statement.role == "declaration" else None
            if said is None and (at > _LOOK or seen >= _WITNESSES):
                continue
            shown = self._shows(statement, key)
            fits = left & shown or left == UNKNOWN or shown == ROW
            fits = fits or (
                said is not None and shown in (VECTOR, MATRIX) and self._may_be(shown, link, key, statement)
            )
            if said is not None and shown != ANY and fits:
                return shown, abs(statement.setting.at - link.setting.at) < _NEAR
            seen += shown != ANY
            left = left & shown or left
        return left, False

    def _said_by(self, statement: Statement) -> Space | None:
        if statement not in self._said:
            self._said[statement] = said_by(statement)
        return self._said[statement]

    def _may_be(self, kind: int, link: Statement, key: str, said: Statement) -> bool:
        """A root, an exponential or an event suggests numbers, but not against what was just said, if arrays fit."""
        if not 0 <= link.setting.at - said.setting.at < _LOOK // 2:
            return False

        def lookup(leaf: Tree) -> int:
            is_alike = key_of(leaf) == key or (kind == MATRIX and self._may_be_matrix(leaf, link))
            return fixed(leaf) or (kind if is_alike else UNKNOWN)

        with suppress(InputError):
            sides = self.tree(link, link.left), self.tree(link, link.right)
            parts = [part for side in sides for part in within(side) if part.parts]
            calls = [x for x in parts if x.text in ("sqrt", "log", "exp") or x.parts[0].text in EULER]
            events = [x for x in parts if x.kind == "cases" or (x.kind == "call" and ORDERING.search(x.text))]
            calls = calls if kind == MATRIX else events
            under = any(key_of(leaf) == key for each in calls for leaf in within(each) if is_leaf(leaf))
            return under and agree((sides[0], link.sign.text, sides[1]), lookup)
        return False

    def _may_be_matrix(self, leaf: Tree, link: Statement) -> bool:
        near = islice(self._near(_letter(leaf), link), _WITNESSES)
        return is_capital(_letter(leaf)) or any(x.quality == "matrix" and spell(x.left) == _letter(leaf) for x in near)

    def is_array(self, letter: str, key: str, link: Statement) -> bool:
        """Whether some use nearby shows that the name is no scalar."""
        for statement in islice(self._near(letter, link), _LOOK):
            with suppress(InputError):
                if not self._shows(statement, key) & SCALAR and not self._work_out(statement, key, (False,)) & SCALAR:
                    return True
        return False

    def _shows(self, statement: Statement, key: str) -> int:
        if (found := self._shown.get((statement, key))) is None:
            found = ANY
            with suppress(InputError):
                found = self._work_out(statement, key) or ANY
            self._shown[statement, key] = found
        return found

    def _declared(self, leaf: Tree, statement: Statement) -> int:
        """The kind that the nearest statement gives a name, or 0."""
        near = islice(self._near(leaf.text, statement), _LOOK) if isinstance(leaf, Name) else ()
        said = (x for x in near if (x.quality or x.role == "declaration") and self._said_by(x))
        kinds = (self._shows(x, key_of(leaf)) for x in said if abs(x.setting.at - statement.setting.at) < _NEAR)
        return next((kind for kind in kinds if kind != ANY), 0)

    def _work_out(self, statement: Statement, key: str, manners: Sequence[bool] = (True, False)) -> int:
        if statement.sign.text == r"\sim" and standard.is_law(law := self.tree(statement, statement.right)):
            points = self.tree(statement, statement.left), law.parts[1]
            own = any(isinstance(x, Name) and x.key == key and not is_capital(x.text) for x in points)
            return VECTOR if own and is_covariance(law.parts[2]) else ANY
        if statement.sign.text == r"\to" and spell(statement.left[:2]) == key[:-1] + ":" and key.endswith("("):
            return MATRIX if (said := space(statement.right)) and said.kind == MATRIX else ANY
        if statement.quality == "function" and spell(statement.left).partition("(")[0] + "(" == key:
            return MATRIX if "matrix valued" in " ".join(statement.setting.prose) else ANY
        if statement.quality or statement.role == "declaration":
            said = said_by(statement)
            subject = statement.before[0].left if statement.before else statement.left
            return said.kind if said and key_of(self.tree(statement, subject)) == key else ANY
        left = self.tree(statement, statement.left)
        if statement.role in ("mention", "aside") and not statement.right:
            sides = left, "=", Tree("number", "0")
        elif statement.sign.text in _SIGNS:
            sides = left, statement.sign.text, self.tree(statement, statement.right)
        else:
            return ANY
        if statement not in self._keys:
            self._keys[statement] = {key_of(part) for side in sides[::2] for part in within(side) if is_leaf(part)}
        if key not in self._keys[statement]:
            return ANY
        if statement.role not in CHECKED and (kind := _of_eigenvalue_problem(sides).get(key)):
            return kind
        is_defined = statement.role == "definition" and key_of(left) == key

        def usual(leaf: Tree) -> int:
            return fixed(leaf) or (self._declared(leaf, statement) if is_defined else 0) or _by_font(leaf)

        # For a leaf with another key: its kinds at large, and as people usually type or as it was declared.
        others = _once(lambda leaf: None if key_of(leaf) == key else (fixed(leaf) or UNKNOWN, usual(leaf)))

        def fits(kind: int, tidy: bool) -> bool:
            return agree(sides, lambda leaf: kind if (its := others(leaf)) is None else its[tidy], tidy)

        for tidy in manners:
            if found := sum(kind for kind in (SCALAR, VECTOR, MATRIX) if fits(kind, tidy)):
                return ANY if found == UNKNOWN else found
        return ANY


def _of_eigenvalue_problem(sides: Sides) -> dict[str, int]:
    """The kinds of A and v in Av = cv. Between numbers, the v would have been cancelled."""
    pairs = [x.parts for x in sides[::2] if x.kind == "product" and not x.text and len(x.parts) == 2]
    if sides[1] != "=" or len(pairs) < 2 or not all(isinstance(x, Name) for pair in pairs for x in pair):
        return {}
    (a, v), (c, w) = sorted(pairs, key=lambda pair: not is_capital(pair[0].text))
    is_such = v == w and is_capital(a.text) and not (is_capital(c.text) or is_capital(v.text))
    return {key_of(a): MATRIX, key_of(v): VECTOR} if is_such else {}


def _once(of_leaf: Callable[[Tree], _T]) -> Callable[[Tree], _T]:
    """Remember by address, since a tree is slow to hash. The leaves must outlive the result."""
    known: dict[int, _T] = {}
    return lambda leaf: known[id(leaf)] if id(leaf) in known else known.setdefault(id(leaf), of_leaf(leaf))


def agree(sides: Sides, lookup: Callable[[Tree], int], tidy: bool = False) -> bool:
    """An order compares scalars, or a vector with 0."""
    left, sign, right = sides
    common = kinds(left, lookup, tidy) & kinds(right, lookup, tidy)
    if sign in ORDERS:
        return bool(common & (SCALAR | VECTOR * (Tree("number", "0") in (left, right))))
    return bool(common & (MATRIX | VECTOR) if sign.startswith((r"\prec", r"\succ")) else common)


def fixed(leaf: Tree) -> int:
    """The kinds of what needs no declaration."""
    if isinstance(leaf, Name):
        if leaf.text in (r"\mathbf{1}", r"\boldsymbol{1}", r"\vec{1}", r"\mathbb{1}"):
            return VECTOR | SCALAR * bool(leaf.subs)
        if leaf.text in (r"\mathbf{0}", r"\boldsymbol{0}", r"\vec{0}"):
            return ANY
        return MATRIX | SCALAR * (leaf.text == "I" or leaf.subs > 1) if leaf.text in IDENTITIES else 0
    if leaf.kind == "call" and leaf.parts[0].text in (*PROBABILITIES, r"\binom", r"\lfloor", r"\lceil"):
        return SCALAR
    if standard.is_scalar(leaf):
        return SCALAR
    return VECTOR | ROW | MATRIX if leaf.kind == "opaque" and "matrix}" in leaf.text[:16] else 0


def _letter(leaf: Tree) -> str:
    name = leaf.parts[0] if leaf.kind == "call" else leaf
    return name.text if isinstance(name, Name) else ""


def is_bold(letter: str) -> bool:
    return any(font in letter for font in _BOLD)


def _by_font(leaf: Tree) -> int:
    letter = _letter(leaf)
    if leaf.kind == "name" and is_bold(letter) and isinstance(leaf, Name) and leaf.rank < 2:
        return MATRIX if is_capital(letter) else VECTOR
    return UNKNOWN


def _variables(sides: Sides) -> set[str]:
    """The last capitals of the alphabet are random numbers, under a mean or a chance, if nothing is a matrix."""
    parts = [part for side in sides[::2] for part in within(side)]
    if any(part.kind in _OF_ARRAYS or part.text in ("tr", "det") for part in parts):
        return set()
    averaged = (x for x in parts if x.kind == "mean" or (x.kind == "call" and COMPARING.search(x.text)))
    return {name.key for each in averaged for name in names_in(each) if name.text in VARIABLES}


def _entries(sides: Sides) -> set[str]:
    """Between single bars, a name with two letters beneath is an entry, and no block.

    So is one whose last subscripts are summed over, if the link has the name without those.
    """
    parts = [part for side in sides[::2] for part in within(side)]
    barred = (part for part in parts if part.kind == "apply" and part.text == "bars")
    names = (name for each in barred for name in names_in(each) if name.subs == 2)
    found = {name.key for name in names if all(each.kind == "name" for each in name.parts)}
    summed = {x for part in parts if part.kind == "big" and part.text == "sum" for x in part.parts[0].parts[0].parts}
    shown = {(standard.unbold(x.text), x.parts[: x.subs]): x for x in parts if isinstance(x, Name) and summed}
    for (letter, subs), name in shown.items():
        if any(summed.issuperset(subs[at:]) and (letter, subs[:at]) in shown for at in range(len(subs))):
            found |= {name.key} if not is_bold(name.text) else set()
    return found


def _preference(leaf: Tree) -> tuple[int, tuple[int, ...]]:
    """How early the leaf is decided, and the kinds to try."""
    letter = _letter(leaf)
    if standard.is_section(leaf):
        return 2, (VECTOR, SCALAR, ROW, MATRIX)
    if leaf.kind == "call" and (samples := samples_in(leaf)):
        return 2, ({"Xx": VECTOR, "xX": ROW}.get(samples, MATRIX), SCALAR, MATRIX, VECTOR, ROW)
    if leaf.kind == "entry":
        return 4, (SCALAR, VECTOR, MATRIX, ROW)
    if not letter:
        return 9, (MATRIX, VECTOR, SCALAR, ROW)
    if is_bold(letter):
        return 2, (MATRIX, VECTOR, SCALAR, ROW) if is_capital(letter) else (VECTOR, SCALAR, MATRIX, ROW)
    if is_capital(letter):
        return (6, (SCALAR, MATRIX, VECTOR, ROW)) if leaf.kind == "call" else (7, (MATRIX, SCALAR, VECTOR, ROW))
    greek = "\\" in standard.bare_letter(letter)
    return 3 if greek else 4 if leaf.kind == "call" else 5, (SCALAR, VECTOR, MATRIX, ROW)


class Labels:
    """The kinds chosen so far for one link and the facts that it uses. `how` says where each came from."""

    def __init__(self, evidence: Evidence, link: Statement) -> None:
        self._evidence = evidence
        self._link = link
        self.chosen: dict[str, int] = {}
        self.how: dict[str, str] = defaultdict(lambda: "inferred")
        # For each numbered name that has been met, whether its kind is its own and not its family's.
        self._is_apart: dict[str, bool] = {}

    def key(self, leaf: Tree) -> str:
        return f"{leaf.key} {leaf.typed}" if isinstance(leaf, Name) and self._is_apart.get(leaf.typed) else key_of(leaf)

    def choose(self, sides: Sides, declared: Callable[[Tree], int]) -> None:
        """Numbered names differ in kind only if they have to, as a_0 and a_1 do in a_0 + a_1 x for a vector x."""
        before = dict(self.chosen)
        names = {x.typed: x for side in sides[::2] for x in _leaves(side) if isinstance(x, Name) and _is_numbered(x)}
        new = [x for x in names.values() if x.typed not in self._is_apart]
        self._is_apart |= dict.fromkeys((x.typed for x in new), False)
        trouble = self._choose(sides, declared)
        new = [x for x in new if self.how[x.key] != "stated" and (x.key in before or names.keys() - {x.typed})]
        if trouble is not None and new:
            first, self.chosen = self.chosen, before
            self._is_apart |= dict.fromkeys((x.typed for x in new), True)
            if self._choose(sides, declared) is None:
                return
            self.chosen = first
            self._is_apart |= dict.fromkeys((x.typed for x in new), False)
        if trouble:
            raise InputError(trouble)

    def _choose(self, sides: Sides, declared: Callable[[Tree], int]) -> str | None:
        """Decide the leaves that are still open, each in its turn, so that the shapes can agree if at all possible.

        If they do not, this gives why the formula cannot be read, or nothing if reading it will show that.
        """
        given = {id(part): declared(part) for side in sides[::2] for part in _leaves(side)}
        leaves = {self.key(part): part for side in sides[::2] for part in _leaves(side) if not given[id(part)]}
        plans = {key: self._plan(leaf, key_of(leaf)) for key, leaf in leaves.items() if key not in self.chosen}
        plans |= {key: (max(turn, 5), x) for key, (turn, x) in plans.items() if key != key_of(leaves[key])}
        # A capital whose entries the link shows is a matrix, unless other uses say otherwise.
        for key, (turn, choices) in plans.items():
            if turn > 1 and key + "__" in leaves and choices[0] == MATRIX:
                plans[key] = 2, choices
        for key in (_variables(sides) | _entries(sides)) & plans.keys():
            turn, choices = plans[key]
            plans[key] = (
                turn,
                sorted(choices, key=lambda kind: kind != SCALAR or turn < 2 or not self._may_be_scalar(leaves[key])),
            )
        # An I that something is added to is the identity, before any small letter is guessed to be a number.
        sums = (part for side in sides[::2] for part in within(side) if part.kind == "add")
        if "I" in plans and any(Name("name", "I", typed="I") in part.parts for part in sums):
            plans["I"] = 2, plans["I"][1]
        # Where k(X, X) is inverted, it is a matrix and X is a sample, even if the link then makes no sense.
        if any(map(_is_inverted_kernel, (part for side in sides[::2] for part in within(side)))):
            plans |= {
                key: (-1, x) for key, (_, x) in plans.items() if leaves[key].kind == "call" and samples_in(leaves[key])
            }
        open_kinds = UNKNOWN
        small: set[str] = set()
        its_key, its_kinds = _once(self.key), _once(fixed)

        def lookup(leaf: Tree) -> int:
            known = given.get(id(leaf)) or self.chosen.get(its_key(leaf)) or its_kinds(leaf)
            return known or open_kinds & ~(MATRIX * (its_key(leaf) in small))

        if not plans:
            return None if not self._is_apart or agree(sides, lookup) else ""
        # What the paper states is kept even if the link then makes no sense, since that may be the slip.
        for key, (turn, choices) in plans.items():
            self.chosen |= {key: choices[0]} if turn < 0 else {}
        # A small letter is made a matrix only if its own uses show one, or if nothing else will do.
        small = {key for key, (_, choices) in plans.items() if choices[0] != MATRIX and self._is_small(leaves[key])}
        shown = {key: choices[0] for key, (turn, choices) in plans.items() if not turn}
        if not agree(sides, lambda leaf: shown.get(its_key(leaf)) or lookup(leaf)):
            small.intersection_update(_COUNTS)
            small = small if agree(sides, lookup) else set()
        if not (possible := agree(sides, lookup)):
            open_kinds = ANY
            possible = agree(sides, lookup)
        before = dict(self.chosen)
        self._in_turn(plans, partial(agree, sides, lookup), possible)
        if possible and not agree(sides, lookup):
            # An early guess of a scalar may leave no choice for a later name.
            first, self.chosen = self.chosen, before
            arrays = {
                k: (turn, sorted(x, key=lambda kind: kind == SCALAR and turn > 2)) for k, (turn, x) in plans.items()
            }
            self._in_turn(arrays, partial(agree, sides, lookup), possible)
            self.chosen = self.chosen if agree(sides, lookup) else first
        for key, name in ((key, leaves[key]) for key, (turn, _) in plans.items() if turn >= 0):
            bold = isinstance(name, Name) and is_bold(name.text) and not name.subs and not fixed(name)
            if bold and self.chosen[key] == SCALAR and self._evidence.is_array(name.text, key, self._link):
                self.chosen = {each: kind for each, kind in self.chosen.items() if each not in plans}
                return f"its shapes agree only if {name.text} is a scalar, which nearby it is not."
        return None if agree(sides, lookup) else ""

    def _in_turn(self, plans: Mapping[str, Plan], agrees: Callable[[bool], bool], possible: bool) -> None:
        tidy = agrees(True)
        for key, (turn, choices) in sorted(plans.items(), key=lambda each: each[1][0]):
            if key in self.chosen:
                continue
            # What other uses show outweighs tidiness.
            tries = [(kind, each) for each in {tidy, False} for kind in choices]
            tries.sort(key=lambda pair: (turn > 1 or pair[0] != choices[0], not pair[1]))
            for kind, each in tries if possible else ():
                self.chosen[key] = kind
                if agrees(each):
                    tidy = each
                    break
            else:
                self.chosen[key] = choices[0]

    def _is_small(self, leaf: Tree) -> bool:
        is_plain = isinstance(leaf, Name) and not (is_capital(leaf.text) or leaf.parts)
        return is_plain and (is_bold(leaf.text) or self._may_be_scalar(leaf))

    def _may_be_scalar(self, leaf: Tree) -> bool:
        return isinstance(leaf, Name) and bool(self._evidence.possible(leaf, leaf.key, self._link)[0] & SCALAR)

    def shown_matrix(self, name: Name) -> bool:
        """Whether anything but a guess makes the name a matrix."""
        return (
            self._evidence.possible(name, name.key, self._link)[0] in (MATRIX, MATRIX | VECTOR)
            or _by_font(name) == MATRIX
        )

    def takes(self, name: Name, kind: int, stated: bool) -> bool:
        """Give the name this kind, if its uses allow that or, with `stated`, if the paper says so."""
        left, said = self._evidence.possible(name, name.key, self._link)
        if not left & kind or (stated and not said) or self.chosen.setdefault(name.key, kind) != kind:
            return False
        self.how |= {name.key: "stated"} if said else {}
        return True

    def _plan(self, leaf: Tree, key: str) -> Plan:
        turn, choices = _preference(leaf)
        name = leaf.parts[0] if leaf.kind == "call" else leaf
        if known := fixed(leaf):
            return 8, [kind for kind in (MATRIX, VECTOR, SCALAR, ROW) if kind & known]
        if not isinstance(name, Name):
            return turn, choices
        left, stated = self._evidence.possible(name, key, self._link)
        if stated:
            self.how[key] = "stated"
            return -1, [left]
        if left == SCALAR and _by_font(leaf) != UNKNOWN and self._evidence.is_array(name.text, key, self._link):
            return turn, choices
        if name.parts and name.parts[0].note == PART:
            left = VECTOR
        elif left == UNKNOWN and leaf.kind == "name":
            left = self._of_kin(name)
        elif left in WORDS:
            turn = 0
        return min(turn, 1 if left in WORDS else turn), sorted(choices, key=lambda kind: not kind & left)

    def _of_kin(self, name: Name) -> int:
        """A name with an accent or an index is likely of the kind of the plain one, if that is not a scalar's."""
        core = name.text
        while core.startswith((r"\hat{", r"\tilde{", r"\bar{")):
            core = core[core.index("{") + 1 : -1]
        for kin in islice(
            (Name("name", core, subs=subs) for subs in (name.rank, 0, 1) if (core, subs) != (name.text, name.rank)), 2
        ):
            left, _ = self._evidence.possible(kin, kin.key, self._link)
            if left != UNKNOWN and (kin.subs == name.rank or left & MATRIX or (left == SCALAR and not kin.subs)):
                return left if name.rank < 2 or left == SCALAR else UNKNOWN
        return UNKNOWN


def _is_inverted_kernel(tree: Tree) -> bool:
    is_inverse = tree.kind == "power" and tree.parts[1] == Tree("negative", "", (Tree("number", "1"),))
    return is_inverse and tree.parts[0].kind == "call" and samples_in(tree.parts[0]) == "XX"


def _is_numbered(name: Name) -> bool:
    return name.subs == len(name.parts) == 1 and name.parts[0].kind == "number"


def _leaves(tree: Tree) -> Iterator[Tree]:
    if is_leaf(tree) and tree.kind != "big":
        yield tree
    if tree.kind == "opaque":
        return
    for part in tree.parts[1:] if tree.kind == "call" else tree.parts:
        yield from _leaves(part)
