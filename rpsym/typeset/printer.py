r"""Terms as LaTeX, in the order written, with the fewest brackets that keep the meaning.

Only the grouping of a sum or a product, which changes nothing, is not shown. The conventions that brackets rely on:
juxtaposition is a product; \sum, \nabla and \log\det reach to the next + or - outside brackets; nothing follows \min
or a slash within its group, apart from a further summand after a slash.

Brackets have fixed sizes, so that a line can break inside them. The text carries marks where it may break.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from rpsym.terms import nodes as n
from rpsym.terms.declare import stated_flags
from rpsym.terms.functions import GRADIENT, HESSIAN, OUTCOME, SLOPE, Function, Value
from rpsym.terms.opaque import (
    SLOT,
    Call,
    Fixed,
    Granted,
    Moments,
    Over,
    Typed,
    as_slope,
    counted,
    heading,
    integral_sign,
    spelled,
    with_operators,
)
from rpsym.terms.operators import OPERATORS
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.traversal import walk
from rpsym.typeset import analysis
from rpsym.typeset.boxes import (
    ATOM,
    BEFORE_CLAUSE,
    BEFORE_FACTOR,
    BEFORE_SIGN,
    BEFORE_WORDS,
    DISPLAY,
    ENTER,
    INLINE,
    LEAVE,
    POWER,
    PRODUCT,
    SCRIPT,
    SIGNED,
    SLASH,
    SUM,
    Box,
    enclosed,
    is_loose,
    laid_out,
    listed,
    unmarked,
    within,
)
from rpsym.typeset.characters import escape
from rpsym.typeset.foreign import harmless
from rpsym.typeset.metrics import atoms, width
from rpsym.typeset.names import name_to_latex, verbatim
from rpsym.typeset.notation import Notation

SIGNS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "loewner": r"\preceq"}

_FUNCTION = re.compile(r"\\(operatorname|exp|log|det|min|max|tanh|sum|prod)(?![A-Za-z])")
_OPENING = re.compile(r"\\l[Vv]ert|\\[bB]ig|\(")

Named = n.Declared | n.Defined


def latex(x: object) -> str:
    """A term or a relation as LaTeX for math mode."""
    node = x if isinstance(x, n.Node) else n.as_term(x)
    return unmarked(Printer(scope=[node], trusted=True).display(node))


def latex_of_part(term: n.Term) -> str:
    """For a symbol that stands for the term. No name in it is changed to tell it from another."""
    return unmarked(Printer(trusted=True).inline(term))


def indices_in(relations: Iterable[n.Relation]) -> list[n.Index]:
    return list(dict.fromkeys(index for relation in relations for index in relation.indices))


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
        named = [part for part in walk(*scope) if isinstance(part, Named) and part != OUTCOME]
        chosen = {part for part in set(named) if part.latex is not None and (trusted or self._name(part) == part.latex)}
        self._indexed = {_key(self._name(x)) for x in named if not (isinstance(x, n.Term) and x.is_scalar)}
        for part in sorted(named, key=lambda part: part not in chosen):
            if self._owners.setdefault(_key(self._name(part)), part.name) != part.name and part not in chosen:
                self._renamed[part] = verbatim(part.name)

    def display(self, node: n.Node) -> str:
        """For a displayed line, with marks where it may break."""
        return self._node(node, DISPLAY)

    def inline(self, node: n.Node) -> str:
        """For running text, with marks where it may break."""
        return self._node(node, INLINE)

    def side(self, term: n.Term) -> str:
        """One side of a displayed relation, where a zero needs no size."""
        return self._summand(term, DISPLAY).text

    def typed(self, link: Typed) -> tuple[str, str, str]:
        """Its left side, its sign and its right side."""
        words = link.words and rf" {BEFORE_CLAUSE}\text{{ {escape(link.words)}}}"
        left, right = (laid_out(self._foreign(side)) for side in (link.left, link.right))
        return left, harmless(link.sign), right + words

    def _foreign(self, typed: str) -> str:
        """A table is left out."""
        typed = re.sub(r"\\begin\{.*\\end\{[^}]*\}", r"[\\cdots]", with_operators(typed))
        return typed if self._trusted else harmless(typed)

    def space(self, symbol: n.Term) -> str:
        """The set of all quantities of this shape."""
        field = r"\mathbb{Z}" if isinstance(symbol, n.Symbol) and "integer" in symbol.flags else r"\mathbb{R}"
        return field if symbol.is_scalar else f"{field}^{{{self._size(*symbol.shape)}}}"

    def conjunction(self, relations: Iterable[n.Relation]) -> list[tuple[str, list[n.Relation]]]:
        """Clauses for running text, each with the relations that it states. `a <= b` and `b <= c` become one."""
        clauses: list[tuple[str, list[n.Relation]]] = []
        for relation in relations:
            text, stated = clauses[-1] if clauses else ("", [])
            if len(stated) == 1 and _continues(turned := _turned(stated[0]), relation):
                text = self.inline(turned)
            elif not (stated and _continues(stated[-1], relation)):
                text = ""
            if text and isinstance(relation, n.Compare):
                clauses[-1] = f"{text} {SIGNS[relation.op]} {self.inline(relation.rhs)}", [*stated, relation]
            else:
                clauses.append((self.inline(relation), [relation]))
        return clauses

    def is_taken(self, name: str) -> bool:
        """Whether a quantity of the scope looks like this."""
        return _key(name) in self._owners

    def has_subscripts(self, letter: str) -> bool:
        """Whether a quantity of the scope, or an entry of one, looks like this letter with a subscript."""
        return letter in self._indexed or any(name.startswith(f"{letter}_") for name in self._owners)

    def _node(self, node: n.Node, style: int) -> str:
        match node:
            case n.Compare(op, lhs, rhs):
                return f"{self._summand(lhs, style).text} {BEFORE_CLAUSE}{SIGNS[op]} {self._summand(rhs, style).text}"
            case n.Property("psd" | "pd" as kind, arg):
                return self.box(arg, style).text + (r" \succeq 0" if kind == "psd" else r" \succ 0")
            case n.Property(kind, arg):
                words = "exists" if kind == "exists" else f"is {kind}"
                return rf"{self.box(arg, style).text} {BEFORE_CLAUSE}\text{{ {words}}}"
            case Fixed(arg, label):
                return self._worded(f"is fixed under the {'inner mean' if label else 'mean'}", (arg,), style)
            case Granted(arg, words, others):
                return self._worded(words, (arg, *others), style)
            case Moments(arg):
                return self._worded("has finite moments", (arg,), style)
            case Typed():
                return "{} {} {}".format(*self.typed(node))
            case ForAll(variables, statement):
                with self.binding(node, *variables):
                    ranges = r",\, ".join(map(self._every, variables))
                    return rf"{self._node(statement, style)} {BEFORE_CLAUSE}\text{{ for all }} {ranges}"
            case Independent(left, right):
                return rf"{self._tuple(left, style)} \perp\!\!\!\perp {self._tuple(right, style)}"
            case n.Index() | Function():
                return self._name(node)
            case n.Term():
                return self.box(node, style).text
        raise TypeError(type(node))

    def _worded(self, words: str, terms: tuple[n.Term, ...], style: int) -> str:
        """The first term stands before the words, and the others in their slots."""
        phrases = (each and rf" {BEFORE_WORDS}\text{{{escape(each)}}}" for each in f" {words}".split(SLOT))
        return "".join(self.box(term, style).text + phrase for term, phrase in zip(terms, phrases, strict=True))

    def box(self, term: n.Term, style: int) -> Box:
        if (box := analysis.spelled(self, term, style)) is not None:
            return box
        match term:
            case n.Number(value):
                return self._number(value, style)
            case n.Symbol() | n.Defined():
                return _as_typed(self._name(term))
            case n.Eye(dim):
                return self._constant("I", self._size(dim), self.notation.bold_matrices)
            case n.Unit(position):
                return self._constant("e", self.script(position), self.notation.bold_vectors)
            case n.Ones(dim):
                return Box(rf"\mathbf{{1}}_{{{self._size(dim)}}}", lowered=True)
            case n.Zeros(rows, columns):
                return Box(f"0_{{{self._size(rows, columns)}}}", lowered=True)
            case n.Add():
                return self._sum(term, style)
            case n.Neg(arg):
                box = within(self.box(arg, style), SLASH, style)
                return replace(box, text=f"-{box.text}", binds=SIGNED)
            case n.Mul() | n.MatMul():
                return self._product(term, style)
            case n.Div(top, bottom):
                return self._quotient(top, bottom, style)
            case n.Pow(base, exponent):
                return self.raised(base, f"^{{{self.script(exponent)}}}", style)
            case n.Transpose(arg):
                sign = self.notation.transpose
                return self.raised(arg, sign if sign == "'" else f"^{{{sign}}}", style)
            case n.Entry(arg, positions):
                return self._entry(arg, positions, style)
            case n.Apply(function, arg):
                return self._apply(function, arg, style)
            case Call() | Over():
                return self._opaque(term, style)
            case n.Ordinal(index):
                return _as_typed(self._name(index))
            case Value():
                return self._value(term, style)
            case Conditional() | Covariance():
                return self._of_joint_law(term, style)
        return self._binder(term, style)

    def _listed(self, terms: tuple[n.Term, ...], style: int) -> Box:
        return listed([self.box(term, style) for term in terms])

    def _tuple(self, terms: tuple[n.Term, ...], style: int) -> str:
        return (enclosed(self._listed(terms, style), style) if terms[1:] else self._listed(terms, style)).text

    def _every(self, variable: n.Symbol) -> str:
        if "integer" in variable.flags and "nonnegative" in variable.flags:
            return rf"{self.script(variable)} \ge {int('positive' in variable.flags)}"
        return self._domain(variable)

    def _value(self, value: Value, style: int) -> Box:
        f = value.function
        box, own = _as_typed(self._name(f)), len(value.args) - len(f.takes)
        if own:
            box = enclosed(box, style) if box.binds < POWER else box
            script = self.script(value.args[0])
            box = (
                Box(f"{box.text}^{{({script})}}", POWER)
                if box.lowered
                else Box(f"{box.text}_{{{script}}}", box.binds, lowered=True)
            )
        if not f.takes:
            return box
        primes = {GRADIENT: "'", HESSIAN: "''"}.get(value.part, "") if f.takes == (n.SCALAR,) else ""
        primes = primes if box.binds == ATOM and self.notation.transpose != "'" else ""
        sign = (
            "" if primes else {GRADIENT: r"\nabla ", HESSIAN: r"\nabla^{2} ", SLOPE: r"\partial "}.get(value.part, "")
        )
        inside = enclosed(self._listed(value.args[own:], style), style)
        return Box(sign + box.text + primes + inside.text, ATOM, inside.height, word=True)

    def _of_joint_law(self, term: Conditional | Covariance, style: int) -> Box:
        if isinstance(term, Conditional):
            sign, brackets, box = self.notation.expectation, "[]", self._listed((term.body,), style)
        else:
            sides = tuple(dict.fromkeys((term.left, term.right)))
            sign, brackets, box = rf"\operatorname{{{'Cov' if sides[1:] else 'Var'}}}", "()", self._listed(sides, style)
        if term.given:
            given = self._listed(term.given, style)
            box = Box(rf"{box.text} \mid {given.text}", SUM, max(box.height, given.height))
        box = enclosed(box, style, *brackets)
        return Box(sign + box.text, POWER, box.height, word=True)

    def _opaque(self, term: Call | Over, style: int) -> Box:
        """A term of a paper that has no meaning here but its LaTeX."""

        def show(part: n.Term) -> str:
            """The whole is made harmless once. To do so to each part as well would escape its escapes."""
            before, self._trusted = self._trusted, True
            try:
                return unmarked(self.box(part, style).text)
            finally:
                self._trusted = before

        if isinstance(term, Call):
            return _as_typed(self._foreign(spelled(term, show)))
        limits = list(map(show, term.limits))
        if size := counted(term, limits):
            return _as_typed(self._foreign(size))
        box = self.box(term.body, style)
        if term.kind == "integral":
            sign, differentials = integral_sign(term, limits, show)
            after = "".join(rf"\,d{self._foreign(each)}" for each in differentials)
            return Box(f"{self._foreign(sign)} {within(box, PRODUCT, style).text}{after}", SUM, box.height)
        box = enclosed(box, style, "[", "]")
        return Box(self._foreign(heading(term, limits)) + box.text, PRODUCT, box.height, word=True)

    def _name(self, named: Named) -> str:
        if named in self._renamed:
            return self._renamed[named]
        if named.latex is not None:
            typed = unmarked(named.latex).strip().strip("$")
            return typed if self._trusted else harmless(typed)
        shape = named.dims if isinstance(named, Function) else named.shape if isinstance(named, n.Term) else n.SCALAR
        bold = self.notation.bold_vectors if 1 in shape else self.notation.bold_matrices
        return name_to_latex(named.name, bold and shape != n.SCALAR)

    def _constant(self, letter: str, subscript: str, bold: bool) -> Box:
        shown = name_to_latex(letter, bold)
        if self.is_taken(shown) or self.is_taken(f"{shown}_{subscript}"):
            shown = rf"\mathsf{{{letter}}}"
        return Box(f"{shown}_{{{subscript}}}", lowered=True)

    def script(self, part: n.Node | int) -> str:
        return str(part) if isinstance(part, int) else unmarked(self._node(part, SCRIPT))

    def _size(self, rows: n.Dim, columns: n.Dim = 1) -> str:
        if columns == 1:
            return self.script(analysis.with_powers(rows))
        return r" \times ".join(analysis.side(self, size) for size in (rows, columns))

    def _number(self, value: Fraction, style: int) -> Box:
        places = next((k for k in range(value.denominator.bit_length()) if 10**k % value.denominator == 0), None)
        if value.denominator == 1:
            return Box(str(value))
        if places is None or value.denominator < 100:
            return self._quotient(n.as_term(value.numerator), n.as_term(value.denominator), style)
        digits = int(value * 10**places)
        if places < len(str(digits)) + 4:
            return Box(f"{Decimal(f'{digits}e-{places}'):f}")
        return Box(f"10^{{-{places}}}", POWER) if digits == 1 else Box(rf"{digits} \cdot 10^{{-{places}}}", PRODUCT)

    def _summand(self, term: n.Term, style: int) -> Box:
        return Box("0") if isinstance(term, n.Zeros) else self.box(term, style)

    def _sum(self, term: n.Add, style: int) -> Box:
        parts = list(_summands(term))
        shown: list[str] = []
        height = 0
        for place, part in enumerate(parts, 1):
            box = within(self._summand(part, style), SIGNED, style)
            if box.reaching and place < len(parts) and self._would_capture(box.reaching, parts[place:]):
                negated = self.box(part.arg, style) if isinstance(part, n.Neg) else None
                box = enclosed(negated or box, style)
                box = replace(box, text=f"-{box.text}", binds=SIGNED) if negated else box
            sign, text = ("-", box.text[1:]) if box.binds == SIGNED else ("+", box.text)
            shown.append(f"{BEFORE_SIGN}{sign} {text}" if shown else box.text)
            height = max(height, box.height)
        return Box(" ".join(shown), SUM, height)

    def _would_capture(self, operators: tuple[n.Term, ...], later: list[n.Term]) -> bool:
        """Whether a reader could take the later summands to be under the operator."""
        bound = {self._name(x) for operator in operators if isinstance(operator, n.Sum | Range) for x in operator.bound}
        return _has_minimum(operators) or any(self._name(x) in bound for part in later for x in part.free)

    def _product(self, term: n.Mul | n.MatMul, style: int) -> Box:
        left, right = self.box(term.left, style), self.box(term.right, style)
        # A scalar such as u'v keeps its brackets beside other matrices, or the shapes would not seem to fit.
        mixed = isinstance(term, n.Mul) and _has_matrix_factor(term.left) and _has_matrix_factor(term.right)
        if left.binds in (SUM, SLASH) or left.reaching or (mixed and term.left.is_scalar) or is_loose(left):
            left = enclosed(left, style)
        scaled = isinstance(term, n.MatMul) and isinstance(term.right, n.Mul)
        if right.binds < PRODUCT or scaled or (mixed and term.right.is_scalar):
            right = enclosed(right, style)
        numbers = re.match(r"\d", right.text) or (re.search(r"\d$", left.text) and right.text.startswith(r"\frac"))
        if numbers or (_ends_in_log(term.left) and re.match(r"(\\[Bb]igg?l)?\(", right.text)):
            joint = rf" {BEFORE_SIGN}\cdot "
        elif _FUNCTION.match(right.text):
            joint = f" {BEFORE_FACTOR}"
        elif left.word or right.text.startswith((r"\mathrm", r"\textup", self.notation.expectation)):
            joint = rf"\, {BEFORE_FACTOR}"
        else:
            joint = f" {BEFORE_FACTOR}"
        binds = SIGNED if left.binds == SIGNED else PRODUCT
        height = max(left.height, right.height)
        return Box(left.text + joint + right.text, binds, height, reaching=right.reaching, word=right.word)

    def _quotient(self, top: n.Term, bottom: n.Term, style: int) -> Box:
        if style == DISPLAY:
            above, below = self.box(top, INLINE), self.box(bottom, INLINE)
            text = unmarked(rf"\frac{{{above.text}}}{{{below.text}}}")
            if width(text) <= self.room:
                return Box(text, POWER, 2 if _is_small(above) and _is_small(below) else 3)
        above, below = self.box(top, style), self.box(bottom, style)
        if above.binds in (SUM, SLASH) or above.reaching or is_loose(above):
            above = enclosed(above, style)
        if below.binds < POWER or below.reaching:
            below = enclosed(below, style)
        slash = rf" {BEFORE_SIGN}\big/ " if style == DISPLAY else "/"
        binds = SIGNED if above.binds == SIGNED else SLASH
        return Box(above.text + slash + below.text, binds, max(above.height, below.height))

    def raised(self, base: n.Term, script: str, style: int) -> Box:
        box = self.box(base, style)
        if isinstance(base, n.Apply) and base.function in ("tr", "det", "log", "rank") and _is_name(base.arg):
            inside = self.box(base.arg, style)
            if inside.binds == ATOM:
                box = Box(f"{self._operator(base.function)} {inside.text}", PRODUCT)
        box = within(box, ATOM, style)
        return Box(box.text + script, POWER, box.height)

    def _entry(self, arg: n.Term, positions: tuple[n.Position, ...], style: int) -> Box:
        places = [self.script(position) for position in positions]
        subscript = "_{" + ("" if all(re.fullmatch("[A-Za-z]", place) for place in places) else ",").join(places) + "}"
        box = self.box(arg, style)
        if isinstance(arg, n.Expect):
            box = replace(box, binds=ATOM)
        if _is_name(arg) and not box.lowered and re.fullmatch(r"[^^ ]+\^\{?(\*|\\star|\\ast)\}?", box.text):
            return Box(box.text + subscript, POWER, lowered=True)
        if box.binds < ATOM or box.lowered or self.is_taken(box.text + subscript):
            box = enclosed(box, style)
        return Box(box.text + subscript, ATOM, box.height, lowered=True)

    def _operator(self, function: str) -> str:
        return self.notation.trace if function == "tr" else OPERATORS[function].latex

    def _apply(self, function: str, arg: n.Term, style: int) -> Box:
        if (sign := self._operator(function)).startswith("^"):
            return self.raised(arg, sign, style)
        box = self.box(arg, style)
        match function:
            case "sqrt" if width(unmarked(box.text)) + 1 > self.room:
                return self.raised(arg, "^{1/2}", style)
            case "sqrt":
                return Box(rf"\sqrt{{{unmarked(box.text)}}}", POWER, max(box.height, 1))
            case "abs":
                return replace(enclosed(box, style, r"\lvert ", r"\rvert"), lowered=True)
            case "norm":
                box = enclosed(box, style, r"\lVert ", r"\rVert")
                return replace(box, text=box.text + ("" if 1 in arg.shape else "_{F}"), lowered=True)
            case "log" if isinstance(arg, n.Apply) and arg.function == "det":
                return Box(rf"\log{box.text}", PRODUCT, box.height, reaching=(arg,))
        box = enclosed(box, style)
        # tr(A)^2 could be read as the trace of a square. What returns a matrix or a vector has no such reading.
        binds = POWER if OPERATORS[function].gives == "scalar" else ATOM
        return Box(sign + box.text, binds, box.height, word=True)

    def _binder(self, term: n.Term, style: int) -> Box:
        match term:
            case n.Sum(body, index):
                with self.binding(term, index):
                    return self.prefixed(term, rf"\sum{self._range(index)}", body, style, 3)
            case Range(kind, body, variable, low, high):
                first, last = self.script(low), r"\infty" if high is None else self.script(high)
                with self.binding(term, variable):
                    sign = r"\sum" if kind == "sum" else r"\prod"
                    return self.prefixed(term, f"{sign}_{{{self.script(variable)}={first}}}^{{{last}}}", body, style, 3)
            case n.Entries(body, over):
                with self.binding(term, *over):
                    box = enclosed(self.box(body, style), style)
                    ranges = r",\, ".join(rf"{self.script(i)} \le {self.script(i.dim)}" for i in over)
                    limits = self._range(over[0]) if len(over) == 1 else f"_{{{ranges}}}"
                    return Box(box.text + limits, POWER, box.height)
            case n.Expect(body, over, named) | n.Variance(body, over, named):
                mean = isinstance(term, n.Expect)
                sign = self.notation.expectation if mean else r"\operatorname{Var}"
                if over and (named or term.randoms) and OUTCOME not in over:
                    sign += f"_{{{','.join(map(self.script, over))}}}"
                box = enclosed(self.box(body, style), style, *("[]" if mean else "()"))
                return Box(sign + box.text, POWER, box.height, word=True)
            case n.Grad() if (slope := as_slope(term)) is not None:
                return self._opaque(slope, style)
            case n.Grad(body, variable, at):
                return self.derivative(
                    body, variable, at, style, lambda x: self.prefixed(term, rf"\nabla_{{{x}}}", body, style, 0)
                )
            case n.Minimum(body):
                return self.extremum("min", term, body, style)
        raise TypeError(type(term))

    def derivative(self, body: n.Term, variable: n.Symbol, at: n.Term, style: int, spell: Callable[[str], Box]) -> Box:
        """A derivative as `spell` writes it from the name of its variable, and the point at which it is taken."""
        point = self.script(at)
        with self.binding(body, variable):
            name = self.script(variable)
            box = spell(name)
        if at == variable and name == point:
            return box
        box = enclosed(box, style)
        return Box(rf"{box.text}\big|_{{{name} = {point}}}", POWER, box.height)

    def extremum(self, word: str, term: n.Minimum, objective: n.Term, style: int) -> Box:
        """`word` is min or max."""
        with self.binding(term, term.variable):
            sign = rf"\operatorname*{{arg\,{word}}}" if term.arg else f"\\{word}"
            operator = f"{sign}_{{{self._domain(term.variable)}}}"
            if term.constraints:
                return self._constrained(term, operator, objective, style)
            return self.prefixed(term, operator, objective, style, 2)

    def _range(self, index: n.Index) -> str:
        return f"_{{{self.script(index)}=1}}^{{{self.script(index.dim)}}}"

    def prefixed(self, term: n.Term, operator: str, body: n.Term, style: int, height: int) -> Box:
        box = within(self.box(body, style), SLASH, style)
        if _has_minimum(box.reaching) and not _has_minimum((term,)):
            box = enclosed(box, style)
        height = max(box.height, height if style == DISPLAY else min(height, 1))
        operator += r"\," if _has_minimum((term,)) and _OPENING.match(box.text) else ""
        return Box(f"{operator} {ENTER}{box.text}{LEAVE}", PRODUCT, height, reaching=(term, *box.reaching))

    def _constrained(self, term: n.Minimum, operator: str, objective: n.Term, style: int) -> Box:
        body = self.box(objective, style)
        clauses = [
            text + (rf"\ \forall {', '.join(map(self.script, indices_in(clause)))}" if indices_in(clause) else "")
            for text, clause in self.conjunction(term.constraints)
        ]
        tall = style == DISPLAY and any(r"\sum" in clause for clause in clauses)
        text = f"{body.text} : {BEFORE_CLAUSE}" + rf",\ {BEFORE_CLAUSE}".join(
            c.replace(BEFORE_CLAUSE, "") for c in clauses
        )
        box = enclosed(Box(text, height=3 if tall else body.height), style, r"\{", r"\}")
        return Box(rf"{operator}\, {box.text}", PRODUCT, box.height, reaching=(term, *box.reaching))

    def _domain(self, variable: n.Symbol) -> str:
        flags, name = variable.flags, self.script(variable)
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
    def binding(self, scope: n.Node, *variables: n.Symbol | n.Index) -> Iterator[None]:
        """Rename a bound variable that would look like another one in its reach, as after a substitution."""
        before = dict(self._renamed)
        taken = {_key(self._name(other)) for other in scope.free if other not in variables}
        for variable in variables:
            name = self._name(variable)
            spare = [
                letter
                for letter in "jklm"
                if letter not in self._owners and (isinstance(variable, n.Index) or "integer" in variable.flags)
            ]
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


@lru_cache(maxsize=4096)
def _as_typed(text: str) -> Box:
    """A name, bound as tightly as its LaTeX allows: `latex="a + b"` needs brackets where `a + b` does."""
    depth, outer = 0, []
    for atom in atoms(text):
        depth += (atom.kind == "open") - (atom.kind == "close")
        if depth == 0:
            outer.append(atom)
    if any(atom.kind in ("binary", "relation") for atom in outer):
        return Box(text, SUM)
    if len(outer) != 1:
        return Box(text, SLASH if "/" in text else PRODUCT)
    binds = POWER if outer[0].raised is not None or "frac{" in text else ATOM
    word = re.fullmatch(r"\\(mathrm|mathbf|textup)\{[^{}]{2,}\}", text) is not None
    return Box(text, binds, lowered=outer[0].lowered is not None, word=word)


def _ends_in_log(term: n.Term) -> bool:
    """A bracket after it would look like more of its argument, as in log(1 + x)(1 - x)."""
    if isinstance(term, n.Mul | n.MatMul | n.Neg):
        return _ends_in_log(term.arg if isinstance(term, n.Neg) else term.right)
    return isinstance(term, n.Apply) and term.function in ("log", "logm")


def _has_minimum(operators: tuple[n.Term, ...]) -> bool:
    """A maximum counts as one."""
    return any(isinstance(x, n.Minimum) or (isinstance(x, n.Apply) and x.function == "largest") for x in operators)


def _is_small(box: Box) -> bool:
    return box.binds == ATOM and not box.height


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
