"""Which kinds a tree can have, given those of its names: scalar, column, row or matrix. A set of kinds is a mask."""

from collections.abc import Callable
from functools import cache
from itertools import product

from rpsym.paper.syntax import standard
from rpsym.paper.syntax.names import ADJOINT
from rpsym.paper.syntax.tree import ANGLE, Name, Tree
from rpsym.terms.opaque import COMPARING, LIMITED, ORDERING, SLOT, UNNAMED
from rpsym.terms.operators import BY_WORD, OPERATORS

SCALAR, VECTOR, ROW, MATRIX = 1, 2, 4, 8
ANY = SCALAR | VECTOR | ROW | MATRIX
WORDS = {SCALAR: "scalar", VECTOR: "vector", ROW: "row", MATRIX: "matrix"}
# While a product is read from the left, a row may start an inner product after a vector or a matrix.
_VECTOR_OPEN, _MATRIX_OPEN = 16, 32
_PRODUCTS = {
    (VECTOR, ROW): MATRIX,
    (ROW, VECTOR): SCALAR,
    (ROW, MATRIX): ROW,
    (MATRIX, VECTOR): VECTOR,
    (MATRIX, MATRIX): MATRIX,
    (MATRIX, ROW): _MATRIX_OPEN,
    (_MATRIX_OPEN, MATRIX): _MATRIX_OPEN,
    (_MATRIX_OPEN, VECTOR): MATRIX,
}
_OF_SCALARS = ("min", "max", *(word for word, name in BY_WORD.items() if OPERATORS[name].takes == "scalar"))
_KERNELS = ("k", "K", r"\kappa")
_PLACES = ("i", "j", "k", "l")
ORDERS = ("<", ">", r"\le", r"\ge")
EULER = ("e", r"\mathrm{e}")
Lookup = Callable[[Tree], int]


def key_of(tree: Tree) -> str:
    """Names, values of one function and opaque terms with one text each have one kind."""
    match tree:
        case Name():
            return tree.key
        case Tree("call", parts=(Name() as name, *_)):
            return name.key + "(" + UNNAMED * standard.is_section(tree) + samples_in(tree)
    return "?" + repr(tree) if tree.kind != "opaque" else "?" + tree.text


def samples_in(call: Tree) -> str:
    """Which arguments of a kernel are whole samples, as the X of k(x, X) is. If neither is, nothing."""
    head, *arguments = call.parts
    if len(arguments) != 2 or standard.bare_letter(head.text) not in _KERNELS or call.text != f"({SLOT}, {SLOT})":
        return ""
    marks = "".join(
        "X" if isinstance(x, Name) and standard.bare_letter(x.text) in "XZ" and not x.indices else "x"
        for x in arguments
    )
    return marks * ("X" in marks)


def is_leaf(tree: Tree) -> bool:
    """Whether the tree's kind is its own, as opposed to following from its parts."""
    return tree.kind in ("name", "call", "opaque", "entry") or (tree.kind == "big" and tree.text.startswith("arg"))


@cache
def _times(left: int, right: int) -> int:
    result = 0
    for a in (SCALAR, VECTOR, ROW, MATRIX, _MATRIX_OPEN):
        for b in WORDS:
            if left & a and right & b:
                result |= b if a == SCALAR else a if b == SCALAR else _PRODUCTS.get((a, b), 0)
    return result


def _transposed(kinds: int) -> int:
    return kinds & (SCALAR | MATRIX) | (ROW if kinds & VECTOR else 0) | (VECTOR if kinds & ROW else 0)


def kinds(tree: Tree, lookup: Lookup, tidy: bool = False) -> int:
    """The kinds that the tree can have, which are none if its shapes cannot agree.

    With `tidy`, only as people usually type: no small letter is a scalar right after a matrix.
    """
    parts = tree.parts
    if tree.kind == "name" and not parts:
        return lookup(tree)

    def of(part: Tree) -> int:
        return kinds(part, lookup, tidy)

    match tree.kind:
        case "number":
            return ANY if tree.text == "0" else SCALAR
        case "name":
            return _given(all(of(part) & SCALAR for part in parts if part.kind in ("add", "negative")), lookup(tree))
        case "opaque":
            return lookup(tree)
        case "call" if tidy and (standard.is_density(tree) or standard.is_law(tree)):
            *points, spread = map(of, parts[1:])
            spread &= MATRIX if is_covariance(parts[-1]) else ANY
            fits = (spread & b and all(each & a for each in points) for a, b in ((SCALAR, SCALAR), (VECTOR, MATRIX)))
            return _given(any(fits), lookup(tree))
        case "call" if tidy and standard.is_softmax(tree):
            return of(parts[1]) & lookup(tree) & ~SCALAR
        case "call" if COMPARING.search(tree.text):
            compared = parts[1 : 1 + tree.text.split(r"\mid")[0].split(";")[0].count(SLOT)]
            wanted = SCALAR if tidy and ORDERING.search(tree.text) else ANY
            pairs = zip(tree.text.split(SLOT)[1:], parts[1:], parts[2:], strict=False)
            is_alike = not tidy or all(of(a) & of(b) for sign, a, b in pairs if sign.strip() in ("=", r"\ne"))
            return _given(is_alike and all(of(each) & wanted for each in compared), SCALAR)
        case "call":
            return _given(all(map(of, parts[1:])), lookup(tree))
        case "entry":
            picks = tidy and all(each.text in _PLACES for each in parts[1:])
            return _given(of(parts[0]) & ((MATRIX if parts[2:] else VECTOR | MATRIX) if picks else ANY), lookup(tree))
        case "add":
            result = ANY
            for part in parts:
                result &= of(part)
            return result
        case "negative" | "differential":
            return of(parts[0])
        case "cases":
            result = of(parts[0]) & (SCALAR if tree.text else ANY)
            for row in parts[1:]:
                result &= of(row.parts[0])
            ordered = (side for row in parts[1:] for x in row.parts[1:] if x.text in ORDERS for side in x.parts)
            equated = (x.parts for row in parts[1:] for x in row.parts[1:] if x.text == "=")
            if tidy and not (all(of(side) & SCALAR for side in ordered) and all(of(a) & of(b) for a, b in equated)):
                return 0
            return result or of(parts[0])
        case "block":
            return _block(tuple(tuple(map(of, row.parts)) for row in parts))
        case "power" | "raised" if parts[0].text in EULER and not tidy and of(parts[1]) == MATRIX:
            return MATRIX
        case "product":
            return _product(tree, [of(part) for part in parts], tidy)
        case "fraction":
            return _given(of(parts[1]) & SCALAR, of(parts[0]))
        case "power":
            return _given(of(parts[1]) & SCALAR, of(parts[0]) & (SCALAR | MATRIX))
        case "raised":
            return _given(not tidy or of(parts[1]) & SCALAR, of(parts[0]))
        case "transpose":
            loose = (tree.text == r"\prime" and not tidy) or parts[1:] or parts[0].kind in ("product", "add")
            inner = of(parts[0])
            return _transposed(inner if loose else inner & ~SCALAR) | (
                inner & VECTOR if tree.text == "T" and parts[1:] and parts[0].kind == "name" else 0
            )
        case "apply" if tidy and tree.text == ADJOINT:
            return _transposed(of(parts[0]) & ~SCALAR)
        case "apply" if tidy and tree.text == "bars":
            return _applied(tree.text, [of(parts[0]) & ~ROW])
        case "apply":
            return _applied(tree.text, [of(part) for part in parts])
        case "norm":
            return _given(of(parts[0]) & _normed(tree, tidy), SCALAR)
        case "inner":
            return _given(of(parts[0]) & of(parts[1]) & _normed(tree, tidy), SCALAR)
        case "mean":
            inner = of(parts[1]) if tree.text == "E" else of(parts[1]) & of(parts[-1])
            return inner if tree.text == "E" else inner & SCALAR | (MATRIX if inner & VECTOR else 0)
        case "big":
            ends = parts[0].parts[1].parts if parts[0].text in LIMITED else ()
            inner = _given(all(of(end) & SCALAR for end in ends), of(parts[1]))
            if tree.text.startswith("arg"):
                return _given(inner & SCALAR, lookup(parts[0].parts[0].parts[0]))
            if tree.text == "entries":
                return _given(inner, VECTOR | MATRIX)
            return inner & (
                SCALAR if tree.text in ("min", "max") else SCALAR | MATRIX if tree.text == "product" else ANY
            )
        case "derivative":
            return _derivative(tree, of)
        case "at":
            return of(parts[0])
        case "usual":
            return of(parts[0])
        case "either" | "first":
            result = 0
            for part in parts[:-1] if tree.kind == "either" else parts:
                result |= of(part)
            return result
    return ANY


def _given(holds: object, result: int) -> int:
    return result if holds else 0


def _product(tree: Tree, factors: list[int], tidy: bool) -> int:
    if tree.text in (r"\odot", r"\circ", r"\oslash"):
        return factors[0] & factors[1] or ANY
    if tree.text == r"\otimes":
        return factors[0] & factors[1] & (VECTOR | ROW) | MATRIX * all(factors)
    result = factors[0]
    for part, factor in zip(tree.parts[1:], factors[1:], strict=True):
        last = tidy and not tree.text and (_is_small(part) if part is tree.parts[-1] else _is_of_capital(part))
        result = _times(result & ~MATRIX, factor) | _times(result & MATRIX, factor & ~SCALAR if last else factor)
    return result & ANY | (SCALAR if tree.text == r"\cdot" and factors[0] & factors[1] & VECTOR else 0)


@cache
def _block(rows: tuple[tuple[int, ...], ...]) -> int:
    """The blocks of a row are all tall or all flat, and those of a column all wide or all narrow."""
    kind = {(False, False): SCALAR, (True, False): VECTOR, (False, True): ROW, (True, True): MATRIX}
    result = 0
    for widths in product((False, True), repeat=len(rows[0])):
        heights = [
            [
                tall
                for tall in (False, True)
                if all(each & kind[tall, wide] for each, wide in zip(row, widths, strict=True))
            ]
            for row in rows
        ]
        for tall in heights[0] if all(heights) else ():
            result |= kind[tall or len(rows) > 1, widths[0] or len(widths) > 1]
    return result


def _is_of_capital(tree: Tree) -> bool:
    """Whether it is typed as a function of a matrix is, as p(A)."""
    named = tree.kind == "call" and len(tree.parts) == 2 and isinstance(tree.parts[1], Name)
    return named and len(tree.parts[0].text) == 1 and is_capital(tree.parts[1].text)


def _is_small(tree: Tree) -> bool:
    """Whether it is, or ends in, a name in lower case."""
    if tree.kind in ("add", "negative", "product", "raised"):
        return _is_small(tree.parts[0 if tree.kind == "raised" else -1])
    return isinstance(tree, Name) and not is_capital(tree.text)


def is_covariance(tree: Tree) -> bool:
    """Whether the second parameter of a normal law is typed as only a matrix is."""
    last = tree.parts[-1] if tree.kind == "product" else tree
    return isinstance(last, Name) and last.rank < 2 and standard.plain(last.text) in (r"\Sigma", "I")


def is_capital(letter: str) -> bool:
    core = standard.bare_letter(letter).removeprefix("\\").removeprefix("var")
    return core[:1].isupper() and (len(core) == 1 or "\\" + core in letter or "var" + core in letter)


def _normed(tree: Tree, tidy: bool) -> int:
    """What a norm or an inner product can be of. That of a space of functions takes scalars too."""
    script = tree.text.replace(r"\mathrm", "").replace(r"\mathsf", "").strip("{}")
    if "L" in script or "psi" in script:
        return ANY
    if script == "F":
        return MATRIX if tidy else ANY & ~SCALAR
    return VECTOR if tidy and _is_small(tree.parts[0]) else ANY & ~SCALAR


def _applied(operator: str, arguments: list[int]) -> int:
    first = arguments[0]
    if operator == "vec":
        return VECTOR if first & ~SCALAR else 0
    if operator in ("tr", "det", "logdet", "rank"):
        return SCALAR if first & (MATRIX | SCALAR * (operator == "tr")) else 0
    if operator == "bars":
        return SCALAR | first & VECTOR if first else 0
    if operator == "diag":
        return (MATRIX if first & (VECTOR | SCALAR) else 0) | (VECTOR | MATRIX if first & MATRIX else 0)
    if operator == ADJOINT:
        return _transposed(first)
    if operator in ("^+", r"^\dagger", ANGLE):
        return first
    if operator in ("eigvals", "eigvecs"):
        return VECTOR if operator == "eigvals" else MATRIX
    arrays = VECTOR | MATRIX if operator == "tanh" else MATRIX * (operator in _OF_SCALARS)
    return SCALAR if all(each & SCALAR for each in arguments) else first & arrays


def _derivative(tree: Tree, of: Lookup) -> int:
    body, variable, *second = tree.parts
    value = of(body)
    if variable.kind == "label":
        variable = body.parts[1] if body.kind == "call" else body
    moved = of(variable)
    if second:
        return (value if moved & SCALAR else 0) | (MATRIX if moved & ~SCALAR and value else 0)
    jacobian = MATRIX if value & ~SCALAR and moved & ~SCALAR else 0
    return (value if moved & SCALAR else 0) | (moved if value & SCALAR else 0) | jacobian
