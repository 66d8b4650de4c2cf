r"""Terms as LaTeX, in the order written, with the fewest brackets that keep the meaning.

Only the grouping of a sum or a product, which changes nothing, is not shown. The conventions that brackets rely on:
juxtaposition is a product; \sum, \nabla and \log\det reach to the next + or - outside brackets; nothing follows \min
or a slash within its group, apart from a further summand after a slash.

Brackets have fixed sizes, so that a line can break inside them. The text carries marks where it may break.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from rpsym.terms import nodes as n
from rpsym.terms.declare import stated_flags
from rpsym.terms.opaque import Call, Fixed, Over, as_slope, filled, heading
from rpsym.terms.operators import OPERATORS
from rpsym.terms.traversal import walk
from rpsym.typeset.foreign import harmless
from rpsym.typeset.metrics import atoms, width
from rpsym.typeset.names import name_to_latex, verbatim
from rpsym.typeset.notation import Notation

ENTER, LEAVE, BEFORE_SIGN, BEFORE_FACTOR, BEFORE_CLAUSE = MARKS = "\x01\x02\x03\x04\x05"
SIGNS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "loewner": r"\preceq"}

_SUM, _SIGNED, _SLASH, _PRODUCT, _POWER, _ATOM = range(6)
_DISPLAY, _INLINE, _SCRIPT = range(3)
_SIZES = ("", r"\big", r"\Big", r"\bigg")
_FUNCTION = re.compile(r"\\(operatorname|exp|log|det|min|sum)(?![A-Za-z])")
_OPENING = re.compile(r"\\l[Vv]ert|\\[bB]ig|\(")

Named = n.Symbol | n.Defined | n.Index


def unmarked(text: str) -> str:
    return re.sub(f"[{MARKS}]", "", text)


def latex(x: object) -> str:
    """A term or a relation as LaTeX for math mode."""
    node = x if isinstance(x, n.Node) else n.as_term(x)
    return unmarked(Printer(scope=[node], trusted=True).display(node))


@dataclass(frozen=True)
class _Box:
    text: str
    binds: int = _ATOM
    height: int = 0  # which of _SIZES encloses it
    lowered: bool = False  # it ends in a subscript
    reaching: tuple[n.Term, ...] = ()  # the operators, such as sums, that would take in a further factor
    word: bool = False  # it ends in a name of several letters or a function's argument, so a factor keeps its distance


class Printer:
    """Prints formulas so that no two quantities of `scope` look alike. No fraction is set wider than `room` ems.

    The LaTeX that a symbol brings is passed on as typed only if it is `trusted`.
    """

    def __init__(
        self,
        notation: Notation | None = None,
        scope: Iterable[n.Node] = (),
        room: float = math.inf,
        trusted: bool = False,
    ) -> None:
        self._trusted = trusted
        self.notation = notation or Notation()
        self.room = room
        self._renamed: dict[Named, str] = {}
        self._owners: dict[str, str] = {}
        named = [part for part in walk(*scope) if isinstance(part, Named)]
        chosen = {part for part in set(named) if part.latex is not None and (trusted or self._name(part) == part.latex)}
        for part in sorted(named, key=lambda part: part not in chosen):
            if self._owners.setdefault(_key(self._name(part)), part.name) != part.name and part not in chosen:
                self._renamed[part] = verbatim(part.name)

    def display(self, node: n.Node) -> str:
        """For a displayed line, with marks where it may break."""
        return self._node(node, _DISPLAY)

    def inline(self, node: n.Node) -> str:
        """For running text, with marks where it may break."""
        return self._node(node, _INLINE)

    def side(self, term: n.Term) -> str:
        """One side of a displayed relation, where a zero needs no size."""
        return self._summand(term, _DISPLAY).text

    def space(self, symbol: n.Term) -> str:
        """The set of all quantities of this shape."""
        field = r"\mathbb{Z}" if isinstance(symbol, n.Symbol) and "integer" in symbol.flags else r"\mathbb{R}"
        return field if symbol.is_scalar else f"{field}^{{{self._size(*symbol.shape)}}}"

    def conjunction(self, relations: Iterable[n.Relation]) -> list[tuple[str, tuple[n.Index, ...]]]:
        """Relations for running text, each with its indices. `a <= b` and `b <= c` become one."""
        runs: list[list[n.Relation]] = []
        for relation in relations:
            if runs and len(runs[-1]) == 1 and _continues(turned := _turned(runs[-1][0]), relation):
                runs[-1] = [turned, relation]
            elif runs and _continues(runs[-1][-1], relation):
                runs[-1].append(relation)
            else:
                runs.append([relation])
        return [
            (
                self.inline(run[0])
                + "".join(f" {SIGNS[r.op]} {self.inline(r.rhs)}" for r in run[1:] if isinstance(r, n.Compare)),
                tuple(dict.fromkeys(i for r in run for i in r.indices)),
            )
            for run in runs
        ]

    def _node(self, node: n.Node, style: int) -> str:
        match node:
            case n.Compare(op, lhs, rhs):
                return f"{self._summand(lhs, style).text} {BEFORE_CLAUSE}{SIGNS[op]} {self._summand(rhs, style).text}"
            case n.Property("psd" | "pd" as kind, arg):
                return self._term(arg, style).text + (r" \succeq 0" if kind == "psd" else r" \succ 0")
            case n.Property(kind, arg):
                words = "exists" if kind == "exists" else f"is {kind}"
                return rf"{self._term(arg, style).text} {BEFORE_CLAUSE}\text{{ {words}}}"
            case Fixed(arg):
                return rf"{self._term(arg, style).text} {BEFORE_CLAUSE}\text{{ is fixed under the mean}}"
            case n.Index():
                return self._name(node)
            case n.Term():
                return self._term(node, style).text
        raise TypeError(type(node))

    def _term(self, term: n.Term, style: int) -> _Box:
        match term:
            case n.Number(value):
                return self._number(value, style)
            case n.Symbol() | n.Defined():
                return _as_typed(self._name(term))
            case n.Eye(dim):
                return self._constant("I", self._script(dim), self.notation.bold_matrices)
            case n.Unit(position):
                return self._constant("e", self._script(position), self.notation.bold_vectors)
            case n.Ones(dim):
                return _Box(rf"\mathbf{{1}}_{{{self._script(dim)}}}", lowered=True)
            case n.Zeros(rows, columns):
                return _Box(f"0_{{{self._size(rows, columns)}}}", lowered=True)
            case n.Add():
                return self._sum(term, style)
            case n.Neg(arg):
                box = _within(self._term(arg, style), _SLASH, style)
                return replace(box, text=f"-{box.text}", binds=_SIGNED)
            case n.Mul() | n.MatMul():
                return self._product(term, style)
            case n.Div(top, bottom):
                return self._quotient(top, bottom, style)
            case n.Pow(base, exponent):
                return self._raised(base, f"^{{{self._script(exponent)}}}", style)
            case n.Transpose(arg):
                sign = self.notation.transpose
                return self._raised(arg, sign if sign == "'" else f"^{{{sign}}}", style)
            case n.Entry(arg, positions):
                return self._entry(arg, positions, style)
            case n.Apply(function, arg):
                return self._apply(function, arg, style)
            case Call() | Over():
                return self._opaque(term, style)
        return self._binder(term, style)

    def _opaque(self, term: Call | Over, style: int) -> _Box:
        """A term of a paper that has no meaning here but its LaTeX. A table in it is left out."""
        parts = [
            unmarked(self._term(part, style).text) for part in (term.args if isinstance(term, Call) else term.limits)
        ]
        typed = filled(term.name, parts) if isinstance(term, Call) else heading(term, parts)
        typed = re.sub(r"\\begin\{.*\\end\{[^}]*\}", r"[\\cdots]", typed)
        typed = typed if self._trusted else harmless(typed)
        if isinstance(term, Call):
            return _as_typed(typed)
        box = self._term(term.body, style)
        if term.kind == "integral":
            variables = "".join(rf"\,d{self._name(x)}" for x in term.variables)
            return _Box(f"{typed} {_within(box, _PRODUCT, style).text}{variables}", _SUM, box.height)
        box = _enclosed(box, style, "[", "]")
        return _Box(typed + box.text, _PRODUCT, box.height, word=True)

    def _name(self, named: Named) -> str:
        if named in self._renamed:
            return self._renamed[named]
        if named.latex is not None:
            typed = unmarked(named.latex).strip().strip("$")
            return typed if self._trusted else harmless(typed)
        if isinstance(named, n.Index) or named.is_scalar:
            return name_to_latex(named.name)
        return name_to_latex(
            named.name, self.notation.bold_vectors if 1 in named.shape else self.notation.bold_matrices
        )

    def _constant(self, letter: str, subscript: str, bold: bool) -> _Box:
        shown = name_to_latex(letter, bold)
        if _key(shown) in self._owners or _key(f"{shown}_{subscript}") in self._owners:
            shown = rf"\mathsf{{{letter}}}"
        return _Box(f"{shown}_{{{subscript}}}", lowered=True)

    def _script(self, part: n.Node | int) -> str:
        return str(part) if isinstance(part, int) else unmarked(self._node(part, _SCRIPT))

    def _size(self, rows: n.Dim, columns: n.Dim) -> str:
        return self._script(rows) + ("" if columns == 1 else rf" \times {self._script(columns)}")

    def _number(self, value: Fraction, style: int) -> _Box:
        places = next((k for k in range(value.denominator.bit_length()) if 10**k % value.denominator == 0), None)
        if value.denominator == 1:
            return _Box(str(value))
        if places is None or value.denominator < 100:
            return self._quotient(n.as_term(value.numerator), n.as_term(value.denominator), style)
        digits = int(value * 10**places)
        if places < len(str(digits)) + 4:
            return _Box(f"{Decimal(f'{digits}e-{places}'):f}")
        return _Box(f"10^{{-{places}}}", _POWER) if digits == 1 else _Box(rf"{digits} \cdot 10^{{-{places}}}", _PRODUCT)

    def _summand(self, term: n.Term, style: int) -> _Box:
        return _Box("0") if isinstance(term, n.Zeros) else self._term(term, style)

    def _sum(self, term: n.Add, style: int) -> _Box:
        parts = list(_summands(term))
        shown: list[str] = []
        height = 0
        for place, part in enumerate(parts, 1):
            box = _within(self._summand(part, style), _SIGNED, style)
            if box.reaching and place < len(parts) and self._would_capture(box.reaching, parts[place:]):
                negated = self._term(part.arg, style) if isinstance(part, n.Neg) else None
                box = _enclosed(negated or box, style)
                box = replace(box, text=f"-{box.text}", binds=_SIGNED) if negated else box
            sign, text = ("-", box.text[1:]) if box.binds == _SIGNED else ("+", box.text)
            shown.append(f"{BEFORE_SIGN}{sign} {text}" if shown else box.text)
            height = max(height, box.height)
        return _Box(" ".join(shown), _SUM, height)

    def _would_capture(self, operators: tuple[n.Term, ...], later: list[n.Term]) -> bool:
        """Whether a reader could take the later summands to be under the operator."""
        bound = {self._name(operator.index) for operator in operators if isinstance(operator, n.Sum)}
        return _has_minimum(operators) or any(self._name(i) in bound for part in later for i in part.indices)

    def _product(self, term: n.Mul | n.MatMul, style: int) -> _Box:
        left, right = self._term(term.left, style), self._term(term.right, style)
        # A scalar such as u'v keeps its brackets beside other matrices, or the shapes would not seem to fit.
        mixed = isinstance(term, n.Mul) and _has_matrix_factor(term.left) and _has_matrix_factor(term.right)
        if left.binds in (_SUM, _SLASH) or left.reaching or (mixed and term.left.is_scalar) or _ends_in_slash(left):
            left = _enclosed(left, style)
        scaled = isinstance(term, n.MatMul) and isinstance(term.right, n.Mul)
        if right.binds < _PRODUCT or scaled or (mixed and term.right.is_scalar):
            right = _enclosed(right, style)
        numbers = re.match(r"\d", right.text) or (re.search(r"\d$", left.text) and right.text.startswith(r"\frac"))
        if numbers or (_ends_in_log(term.left) and re.match(r"(\\[Bb]igg?l)?\(", right.text)):
            joint = rf" {BEFORE_SIGN}\cdot "
        elif _FUNCTION.match(right.text):
            joint = f" {BEFORE_FACTOR}"
        elif left.word or right.text.startswith((r"\mathrm", r"\textup", self.notation.expectation)):
            joint = rf"\, {BEFORE_FACTOR}"
        else:
            joint = f" {BEFORE_FACTOR}"
        binds = _SIGNED if left.binds == _SIGNED else _PRODUCT
        height = max(left.height, right.height)
        return _Box(left.text + joint + right.text, binds, height, reaching=right.reaching, word=right.word)

    def _quotient(self, top: n.Term, bottom: n.Term, style: int) -> _Box:
        if style == _DISPLAY:
            above, below = self._term(top, _INLINE), self._term(bottom, _INLINE)
            text = unmarked(rf"\frac{{{above.text}}}{{{below.text}}}")
            if width(text) <= self.room:
                return _Box(text, _POWER, 2 if _is_small(above) and _is_small(below) else 3)
        above, below = self._term(top, style), self._term(bottom, style)
        if above.binds in (_SUM, _SLASH) or above.reaching or _ends_in_slash(above):
            above = _enclosed(above, style)
        if below.binds < _POWER or below.reaching:
            below = _enclosed(below, style)
        slash = rf" {BEFORE_SIGN}\big/ " if style == _DISPLAY else "/"
        binds = _SIGNED if above.binds == _SIGNED else _SLASH
        return _Box(above.text + slash + below.text, binds, max(above.height, below.height))

    def _raised(self, base: n.Term, script: str, style: int) -> _Box:
        box = self._term(base, style)
        if isinstance(base, n.Apply) and base.function in ("tr", "det", "log", "rank") and _is_name(base.arg):
            inside = self._term(base.arg, style)
            if inside.binds == _ATOM:
                box = _Box(f"{self._operator(base.function)} {inside.text}", _PRODUCT)
        box = _within(box, _ATOM, style)
        return _Box(box.text + script, _POWER, box.height)

    def _entry(self, arg: n.Term, positions: tuple[n.Position, ...], style: int) -> _Box:
        places = [self._script(position) for position in positions]
        subscript = "_{" + ("" if all(re.fullmatch("[A-Za-z]", place) for place in places) else ",").join(places) + "}"
        box = self._term(arg, style)
        if isinstance(arg, n.Expect):
            box = replace(box, binds=_ATOM)
        if _is_name(arg) and not box.lowered and re.fullmatch(r"[^^ ]+\^\{?(\*|\\star|\\ast)\}?", box.text):
            return _Box(box.text + subscript, _POWER, lowered=True)
        if box.binds < _ATOM or box.lowered or _key(box.text + subscript) in self._owners:
            box = _enclosed(box, style)
        return _Box(box.text + subscript, _ATOM, box.height, lowered=True)

    def _operator(self, function: str) -> str:
        return self.notation.trace if function == "tr" else OPERATORS[function].latex

    def _apply(self, function: str, arg: n.Term, style: int) -> _Box:
        if (sign := self._operator(function)).startswith("^"):
            return self._raised(arg, sign, style)
        box = self._term(arg, style)
        match function:
            case "sqrt" if width(unmarked(box.text)) + 1 > self.room:
                return self._raised(arg, "^{1/2}", style)
            case "sqrt":
                return _Box(rf"\sqrt{{{unmarked(box.text)}}}", _POWER, max(box.height, 1))
            case "abs":
                return replace(_enclosed(box, style, r"\lvert ", r"\rvert"), lowered=True)
            case "norm":
                box = _enclosed(box, style, r"\lVert ", r"\rVert")
                return replace(box, text=box.text + ("" if 1 in arg.shape else "_{F}"), lowered=True)
            case "log" if isinstance(arg, n.Apply) and arg.function == "det":
                return _Box(rf"\log{box.text}", _PRODUCT, box.height, reaching=(arg,))
        box = _enclosed(box, style)
        # tr(A)^2 could be read as the trace of a square. What returns a matrix or a vector has no such reading.
        binds = _POWER if OPERATORS[function].gives == "scalar" else _ATOM
        return _Box(sign + box.text, binds, box.height, word=True)

    def _binder(self, term: n.Term, style: int) -> _Box:
        match term:
            case n.Sum(body, index):
                with self._binding(term, index):
                    return self._prefixed(term, rf"\sum{self._range(index)}", body, style, 3)
            case n.Entries(body, over):
                with self._binding(term, *over):
                    box = _enclosed(self._term(body, style), style)
                    ranges = r",\, ".join(rf"{self._script(i)} \le {self._script(i.dim)}" for i in over)
                    limits = self._range(over[0]) if len(over) == 1 else f"_{{{ranges}}}"
                    return _Box(box.text + limits, _POWER, box.height)
            case n.Expect(body, over, named) | n.Variance(body, over, named):
                mean = isinstance(term, n.Expect)
                sign = self.notation.expectation if mean else r"\operatorname{Var}"
                if over and (named or term.randoms):
                    sign += f"_{{{','.join(map(self._script, over))}}}"
                box = _enclosed(self._term(body, style), style, *("[]" if mean else "()"))
                return _Box(sign + box.text, _POWER, box.height, word=True)
            case n.Grad() if (slope := as_slope(term)) is not None:
                return self._opaque(slope, style)
            case n.Grad(body, variable, at):
                point = self._script(at)
                with self._binding(body, variable):
                    name = self._script(variable)
                    box = self._prefixed(term, rf"\nabla_{{{name}}}", body, style, 0)
                if at == variable and name == point:
                    return box
                box = _enclosed(box, style)
                return _Box(rf"{box.text}\big|_{{{name} = {point}}}", _POWER, box.height)
            case n.Minimum(variable=variable):
                with self._binding(term, variable):
                    return self._minimum(term, style)
        raise TypeError(type(term))

    def _range(self, index: n.Index) -> str:
        return f"_{{{self._script(index)}=1}}^{{{self._script(index.dim)}}}"

    def _prefixed(self, term: n.Term, operator: str, body: n.Term, style: int, height: int) -> _Box:
        box = _within(self._term(body, style), _SLASH, style)
        if _has_minimum(box.reaching) and not isinstance(term, n.Minimum):
            box = _enclosed(box, style)
        height = max(box.height, height if style == _DISPLAY else min(height, 1))
        operator += r"\," if isinstance(term, n.Minimum) and _OPENING.match(box.text) else ""
        return _Box(f"{operator} {ENTER}{box.text}{LEAVE}", _PRODUCT, height, reaching=(term, *box.reaching))

    def _minimum(self, term: n.Minimum, style: int) -> _Box:
        operator = (r"\operatorname*{arg\,min}" if term.arg else r"\min") + f"_{{{self._domain(term.variable)}}}"
        if not term.constraints:
            return self._prefixed(term, operator, term.body, style, 2)
        body = self._term(term.body, style)
        clauses = [
            text + (rf"\ \forall {', '.join(map(self._script, indices))}" if indices else "")
            for text, indices in self.conjunction(term.constraints)
        ]
        tall = style == _DISPLAY and any(r"\sum" in clause for clause in clauses)
        text = f"{body.text} : {BEFORE_CLAUSE}" + rf",\ {BEFORE_CLAUSE}".join(
            c.replace(BEFORE_CLAUSE, "") for c in clauses
        )
        box = _enclosed(_Box(text, height=3 if tall else body.height), style, r"\{", r"\}")
        return _Box(rf"{operator}\, {box.text}", _PRODUCT, box.height, reaching=(term, *box.reaching))

    def _domain(self, variable: n.Symbol) -> str:
        flags, name = variable.flags, self._script(variable)
        limits = [rf"{name} \in {self.space(variable)}"]
        for strong, weak, above, at_least in (
            ("positive", "nonnegative", ">", r"\ge"),
            ("pd", "psd", r"\succ", r"\succeq"),
        ):
            if weak in flags and "projector" not in flags:
                limits.append(f"{name} {above if strong in flags else at_least} 0")
        limits += [rf"\text{{{flag}}}" for flag in stated_flags(variable) if flag not in _SIGN_FLAGS]
        return r",\, ".join(limits)

    @contextmanager
    def _binding(self, scope: n.Term, *variables: n.Symbol | n.Index) -> Iterator[None]:
        """Rename a bound variable that would look like another one in its reach, as after a substitution."""
        before = dict(self._renamed)
        taken = {_key(self._name(other)) for other in scope.free if other not in variables}
        for variable in variables:
            name = self._name(variable)
            spare = [letter for letter in "jklm" if letter not in self._owners and isinstance(variable, n.Index)]
            while _key(name) in taken:
                name = spare.pop(0) if spare else rf"\tilde{{{name}}}"
            self._renamed[variable] = name
            taken.add(_key(name))
        try:
            yield
        finally:
            self._renamed = before


_SIGN_FLAGS = ("positive", "nonnegative", "pd", "psd", "integer")


def _key(text: str) -> str:
    """Equal for two spellings of one symbol, such as x_1 and x_{1}."""
    return re.sub(r"[{} ]", "", text)


def _as_typed(text: str) -> _Box:
    """A name, bound as tightly as its LaTeX allows: `latex="a + b"` needs brackets where `a + b` does."""
    depth, outer = 0, []
    for atom in atoms(text):
        depth += (atom.kind == "open") - (atom.kind == "close")
        if depth == 0:
            outer.append(atom)
    if any(atom.kind in ("binary", "relation") for atom in outer):
        return _Box(text, _SUM)
    if len(outer) != 1:
        return _Box(text, _SLASH if "/" in text else _PRODUCT)
    binds = _POWER if outer[0].raised is not None or "frac{" in text else _ATOM
    word = re.fullmatch(r"\\(mathrm|mathbf|textup)\{[^{}]{2,}\}", text) is not None
    return _Box(text, binds, lowered=outer[0].lowered is not None, word=word)


def _enclosed(box: _Box, style: int, left: str = "(", right: str = ")") -> _Box:
    size = "" if style == _SCRIPT else _SIZES[box.height]
    if size:
        left, right = f"{size}l{left}", f"{size}r{right}"
    return _Box(f"{left}{ENTER}{box.text}{LEAVE}{right}", _ATOM, max(box.height, 1))


def _within(box: _Box, binds: int, style: int) -> _Box:
    return box if box.binds >= binds else _enclosed(box, style)


def _ends_in_log(term: n.Term) -> bool:
    """A bracket after it would look like more of its argument, as in log(1 + x)(1 - x)."""
    if isinstance(term, n.Mul | n.MatMul | n.Neg):
        return _ends_in_log(term.arg if isinstance(term, n.Neg) else term.right)
    return isinstance(term, n.Apply) and term.function == "log"


def _ends_in_slash(box: _Box) -> bool:
    """Whether a signed term such as -a/b has a slash outside all its brackets."""
    depth = 0
    for character in box.text if box.binds == _SIGNED else "":
        depth += (character in (ENTER, "{")) - (character in (LEAVE, "}"))
        if character == "/" and not depth:
            return True
    return False


def _has_minimum(operators: tuple[n.Term, ...]) -> bool:
    return any(isinstance(operator, n.Minimum) for operator in operators)


def _is_small(box: _Box) -> bool:
    return box.binds == _ATOM and not box.height


def _is_name(term: n.Term) -> bool:
    return isinstance(term, n.Symbol | n.Defined)


def _summands(term: n.Term) -> Iterator[n.Term]:
    if isinstance(term, n.Add):
        for part in term.terms:
            yield from _summands(part)
    else:
        yield term


def _has_matrix_factor(term: n.Term) -> bool:
    match term:
        case n.Mul(left, right) | n.MatMul(left, right):
            return _has_matrix_factor(left) or _has_matrix_factor(right)
        case n.Neg(arg):
            return _has_matrix_factor(arg)
    return not term.is_scalar


def _turned(relation: n.Relation) -> n.Relation:
    """Python hands over `0 <= x` as `x >= 0`. This turns it back."""
    if isinstance(relation, n.Compare) and relation.op[0] == ">":
        return n.Compare(relation.op.replace(">", "<"), relation.rhs, relation.lhs)
    return relation


def _continues(first: n.Relation, second: n.Relation) -> bool:
    return (
        isinstance(first, n.Compare)
        and isinstance(second, n.Compare)
        and first.rhs == second.lhs
        and first.op[0] == second.op[0]
        and first.op[0] in "<>"
    )
