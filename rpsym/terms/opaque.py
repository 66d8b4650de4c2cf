"""The terms of a paper that rpsym cannot compute: unknown functions, and operators over ranges of any kind.

The prover and the numeric check never see these. `links.abstraction` puts a symbol in the place of each.
"""

import re
from collections.abc import Callable, Container, Iterator
from typing import Literal

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Index, Shape, Symbol, Term, node
from rpsym.terms.traversal import walk

SLOT = "•"
Binder = Literal["sum", "mean", "integral", "product", "sup", "inf", "other"]
LINEAR = ("sum", "mean", "integral")
TEX_OPERATORS = "log ln lg exp det min max inf sup arg lim liminf limsup sin cos tan sinh cosh tanh dim ker deg gcd Pr"


@node
class Call(Term):
    """Some function of the arguments, the same one wherever the name is the same.

    The name is the paper's LaTeX, with a slot for each argument. The first `indices_count` stand in scripts. A member
    of a family, such as x_{t+1}, has no others.
    """

    name: str
    args: tuple[Term, ...]
    dims: Shape = n.SCALAR
    flags: frozenset[str] = frozenset()
    indices_count: int = 0

    def _shape(self) -> Shape:
        return self.dims

    @property
    def is_member(self) -> bool:
        return self.indices_count == len(self.args) > 0


@node
class Over(Term):
    """An operator that binds `variables` in `body`. `label` is its LaTeX, with a slot for each of `limits`."""

    kind: Binder
    label: str
    limits: tuple[Term, ...]
    variables: tuple[Symbol, ...]
    body: Term

    def _shape(self) -> Shape:
        return self.body.shape

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return self.variables

    def _free(self) -> Iterator[n.Declared]:
        for limit in self.limits:
            yield from limit.free
        for part in (*self.variables, self.body):
            yield from (x for x in part.free if x not in self.variables)


@node
class Fixed(n.Relation):
    """The condition that a term does not vary under the means of its link, or under the one with this `label`."""

    arg: Term
    label: str = ""


@node
class Moments(n.Relation):
    """The condition that a random term has finite moments of every order."""

    arg: Term


@node
class Granted(n.Relation):
    """A condition that no formula says. The `words` follow the term, and have a slot for each of the `others`."""

    arg: Term
    words: str
    others: tuple[Term, ...] = ()


@node
class Typed(n.Relation):
    """A link in the paper's own LaTeX, with any `words` of its sentence that weaken it. It is only shown."""

    left: str
    sign: str
    right: str
    words: str = ""


# The label of a sum or a product whose two limits are the ends of a range of integers, and that of an integral between
# two numbers.
RANGE = f"_{{{SLOT}}}^{{{SLOT}}}"
INTERVAL = rf"\int{RANGE}"
# Those of an integral from a number on, and up to one.
ABOVE = rf"\int_{{{SLOT}}}^{{\infty}}"
BELOW = rf"\int_{{-\infty}}^{{{SLOT}}}"
# The labels whose limits are numbers.
LIMITED = (RANGE, INTERVAL, ABOVE, BELOW)
# The names of the standard normal density and distribution function.
NORMAL_DENSITY = rf"{{\phi}}({SLOT})"
NORMAL_LAW = rf"{{\Phi}}({SLOT})"
# Those of the circular and the hyperbolic functions.
WAVES = tuple(rf"\{name}({SLOT})" for name in ("sin", "cos", "tan", "sinh", "cosh"))
# The names of the calls that are known by their recurrence.
GAMMA = rf"\Gamma({SLOT})"
FACTORIAL = f"({SLOT})!"
BINOMIAL = rf"\binom{{{SLOT}}}{{{SLOT}}}"
# The label of a mean that has no subscript and is given nothing.
TOTAL = r"\mathbb{E}"
# The names of the calls that are 1 if their arguments are so related, and otherwise 0.
INDICATORS = {sign: rf"\mathbb{{1}}\{{{SLOT}{sign}{SLOT}\}}" for sign in (">", "=")}
# The names of the calls that make events start so.
EVENT = r"\{"
JOINED = {sign: rf"{EVENT}{SLOT}{sign} {SLOT}\}}" for sign in (r"\cup", r"\cap", r"\setminus")}
UNION = rf"{EVENT}{SLOT}\}}"
COMPLEMENT = rf"{EVENT}{SLOT}\}}^c"
# That of the indicator of an event with a name.
OF_EVENT = rf"\mathbf{{1}}_{{{SLOT}}}"
_DOTTED = re.compile(rf"\\dot\{{((?:\\\w+\{{)?\\?\w+\}}?)\}}((?:_\{{{SLOT}\}})?\({SLOT}\))")
COUNT = re.compile(r"[A-Zdmnp]")  # the letters that usually count all the members of a family
ORDERING = re.compile(rf"{SLOT}(<|>|\\le|\\ge) {SLOT}")
COMPARING = re.compile(rf"{SLOT}(<|>|=|\\le|\\ge|\\ne) {SLOT}")


def is_chance(node: n.Node) -> bool:
    """Whether it is the probability of a comparison, which depends on the law of its arguments, not on their values."""
    return isinstance(node, Call) and (bool(COMPARING.search(node.name)) or any(map(is_event, node.args)))


def is_event(node: n.Node) -> bool:
    return isinstance(node, Call) and node.name.startswith(EVENT + SLOT)


def named_events(*formulas: n.Node) -> set[n.Node]:
    """The names that stand alone in a probability or under a sign of sets, and that nothing has made numbers."""
    calls = (x for x in walk(*formulas) if isinstance(x, Call) and (is_event(x) or is_chance(x)))
    listing = (x for x in calls if not COMPARING.search(x.name) and not x.name.startswith(("p", "q")))
    return {y for x in listing for y in map(_united, x.args[x.indices_count :]) if 1 not in y.shape}


def _united(term: Term) -> Term:
    return _united(term.body) if isinstance(term, Over) else term


def has_twin(text: str) -> bool:
    """Whether it names the second value of a variable, at which a link that holds up to a constant is read."""
    return "}'" in text


def is_plain(formula: n.Node) -> bool:
    return not any(isinstance(part, Call | Over) for part in walk(formula))


def hides(formula: n.Node, letter: str) -> bool:
    """Whether the letter stands in the text of some name or opaque term, where no substitution reaches it."""
    for part in walk(formula):
        text = part.label if isinstance(part, Over) else part.name if isinstance(part, Call | Symbol) else ""
        tokens = re.findall(r"\\mathrm\{\w*\}|\\mathbf\{\w\}|\\[a-zA-Z]+|.", text)
        if text != letter and (letter in tokens or (len(letter) > 1 and letter in text)):
            return True
    return False


def as_slope(gradient: n.Grad) -> Call | None:
    """The gradient of an unknown function, as papers write it: the call of \\nabla f."""
    call = gradient.body
    if not (isinstance(call, Call) and call.args[call.indices_count :] == (gradient.variable,)):
        return None
    return Call(rf"\nabla {call.name}", (*call.args[:-1], gradient.at), gradient.shape)


def undotted(node: n.Node) -> Call | None:
    """The x(t) of which a call with a dot on its letter is the derivative."""
    found = _DOTTED.fullmatch(node.name) if isinstance(node, Call) and node.args and node.args[-1].is_scalar else None
    if not (found and isinstance(node, Call)):
        return None
    # With a parameter beneath it, or at a point in space, the dot may be a derivative in something else.
    if not re.fullmatch(r"[ijk]?[ts0T]", "".join(getattr(x, "name", "0" * (not x.free)) for x in node.args)):
        return None
    return Call(found[1] + found[2], node.args, node.shape, indices_count=node.indices_count)


def filled(template: str, texts: list[str]) -> str:
    first, *others = template.split(SLOT)
    return first + "".join(text + part for text, part in zip(texts, others, strict=False))


def with_operators(typed: str, others: Container[str] = ()) -> str:
    r"""The reader spells \log as an upright name, which would be set with no space after it.

    `others` are the words of the operators for which TeX has no command, in lower case.
    """

    def operator(found: re.Match[str]) -> str:
        if found[1] in TEX_OPERATORS.split():
            return f"\\{found[1]}" + " " * typed[found.end() : found.end() + 1].isalnum()
        return rf"\operatorname{{{found[1]}}}" if found[1].lower() in others else found[0]

    # A word that is all of a script, or follows its sign, is a label.
    return re.sub(r"(?<![_^])\\mathrm\{(\w+)\}(?!\})", operator, typed)


def spelled(call: Call, show: Callable[[Term], str]) -> str:
    """With its arguments as `show` prints them. An event among them has only the brackets that it needs."""
    return filled(_apart(call.name), [_event(x, show) for x in call.args])


def _apart(template: str) -> str:
    """What fills a slot must not lengthen the command before it."""
    return re.sub(rf"(\\[a-zA-Z]+)(?={SLOT})", r"\1 ", template)


def _event(term: Term, show: Callable[[Term], str]) -> str:
    def operand(part: Term, *bare: str) -> str:
        is_loose = isinstance(part, Call) and part.name in {*JOINED.values(), UNION}.difference(bare)
        return f"({_event(part, show)})" if is_loose else _event(part, show)

    def united(part: Term) -> str:
        if isinstance(part, Over):
            return f"{heading(part, list(map(show, part.limits)))} {united(part.body)}"
        return operand(part, UNION)

    match term:
        case Call(name, (union,)) if name == UNION:
            return united(union)
        case Call(name, (own,)) if name == COMPLEMENT:
            inside = operand(own)
            return f"({inside})^c" if "^" in inside and not inside.endswith((")", r"\}")) else f"{inside}^c"
        case Call(name, (left, right)) if name in JOINED.values():
            first = operand(left) if name == JOINED[r"\setminus"] else operand(left, name)
            return filled(name.removeprefix(EVENT).removesuffix(r"\}"), [f"{first} ", operand(right)])
    return show(term)


def heading(operator: Over, limits: list[str]) -> str:
    """The sign of an operator with its scripts, as LaTeX."""
    variables = ",".join(x.name for x in operator.variables)
    if operator.label == RANGE:
        sign = r"\sum" if operator.kind == "sum" else r"\prod"
        return f"{sign}_{{{variables}={limits[0]}}}^{{{limits[1]}}}"
    return filled(operator.label, limits).replace(BOUND, variables, 1).replace(BOUND, r"\cdot ")


def integral_sign(integral: Over, limits: list[str], show: Callable[[Symbol], str]) -> tuple[str, list[str]]:
    """Its sign with its scripts, and what follows each d. The label also holds what only tells two integrals apart."""
    variables = [show(x) for x in integral.variables if x.name != UNNAMED]
    sign = re.sub(r"(\[d [^]]*\])+$", "", heading(integral, limits))
    found = _MEASURED.fullmatch(sign)
    if not found or (found["measure"] and len(variables) != 1):
        return sign, variables
    return found["signs"], [f"{found['measure'].strip()}({x})" if found["measure"] else x for x in variables]


# The label of several signs with scripts, or of an integral against a measure. A script is a token or a group.
_SCRIPT = r"[_^](?:[^{\\]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})"
_MEASURED = re.compile(rf"\\int\{{(?P<signs>(?:\\int(?:{_SCRIPT})*)+)(?P<measure>(?![_^]|\\int).*)\}}")
# Stands in a label for a variable that the operator binds.
BOUND = "∘"
# The label of a sum that names its index and no range.
UNLIMITED = rf"\sum_{BOUND}"
# The name of a variable that is not shown, as that of the sum which gives the size of a set.
UNNAMED = r"\cdot"


def counted(operator: Over, limits: list[str]) -> str:
    """The size of a set as it is typed, if the operator is that."""
    found = re.fullmatch(rf"\\sum_\{{{BOUND}\\in ?(.*)\}}", filled(operator.label, limits))
    return f"|{found[1]}|" if found and operator.variables[0].name == UNNAMED and operator.body == n.as_term(1) else ""


def start_of_series(label: str) -> int | None:
    """The first index of a sum that runs from a number to infinity."""
    found = re.fullmatch(rf"\\sum_\{{{BOUND}=(\d{{1,6}})\}}\^\{{?\+?\\infty\}}?", label)
    return int(found[1]) if found else None
