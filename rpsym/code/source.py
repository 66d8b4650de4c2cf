"""The text of a function: a name for each part that is used twice or is too long, and no idle work in a loop."""

from __future__ import annotations

import ast
import keyword
import re
import textwrap
import unicodedata
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from rpsym.code.expressions import Block, Code, Shift, Variable, in_order

_WIDTH = 92
_INDENT = "    "

HELPERS = {
    "from_zero": '''
def from_zero(position):
    """NumPy's index for a position that counts from 1."""
    if np.any(position < 1):
        raise IndexError("a position is below 1")
    return position - 1
''',
    "unit": """
def unit(index, size):
    vector = np.zeros(size)
    vector[index] = 1
    return vector
""",
    "kron_times": '''
def kron_times(A, B, X):
    """np.kron(A, B) @ X, without the Kronecker product."""
    X = X.reshape(A.shape[1], B.shape[1], -1)
    return np.einsum("ij,kl,jlm->ikm", A, B, X, optimize=True).reshape(-1, X.shape[2])
''',
    "symmetric": """
def symmetric(A):
    if np.abs(A - A.T).max() > 1e-8 * np.abs(A).max():
        raise np.linalg.LinAlgError("a matrix is not symmetric")
    return A
""",
    "semidefinite": '''
def semidefinite(eigenvalues):
    """With 0 for those that only rounding made negative."""
    if eigenvalues.min() < -1e-8 * np.abs(eigenvalues).max():
        raise np.linalg.LinAlgError("a matrix is not semidefinite")
    return np.maximum(eigenvalues, 0)
''',
}
_RESERVED = {*keyword.kwlist, "__debug__", "np", "scipy", "float", "int", "len", "range", *HELPERS}
_SIGNS = {"*": "_star", "'": "_prime", "+": "_plus", "-": "_minus"}
# What to call a part, by a word in its template.
_WORDS = {
    "solve": "solution",
    "lstsq": "solution",
    "slogdet": "logdet",
    "eigh": "eig",
    "eigvalsh": "eigenvalues",
    "expit": "sigmoid",
    "np.block": "blocks",
}


def identifier(name: str) -> str:
    """The name as Python can spell it: `x_*` is x_star and `\\hat\\beta` is hat_beta."""
    name = unicodedata.normalize("NFKC", name)
    if not name.isidentifier():
        words = "".join(c if f"_{c}".isidentifier() else _SIGNS.get(c, "_") for c in name)
        name = re.sub("_+", "_", unicodedata.normalize("NFKC", words)).strip("_")
        name = name if name.isidentifier() else f"x{name}" if f"x{name}".isidentifier() else "x"
    return f"{name}_" if name in _RESERVED else name


class Writer:
    """`hints` are names for the parts that turn out to need one."""

    def __init__(self, variables: Iterable[Variable], hints: Mapping[Code, str]) -> None:
        self.hints = hints
        self.names: dict[Variable, str] = {}
        self._taken: set[str] = set()
        # A name that needs no change is kept, whatever comes before it.
        for each in sorted(variables, key=lambda x: identifier(x.name) != x.name):
            self.names[each] = self.fresh(each.name)

    def fresh(self, wish: str | None) -> str:
        base = None if wish is None else identifier(wish)
        options = (f"t{k}" if base is None else base if k == 1 else f"{base}_{k}" for k in count(1))
        self._taken.add(name := next(name for name in options if name not in self._taken))
        return name

    def block(self, root: Code, known: ChainMap[Code, str], lines: list[str]) -> str:
        """Adds the statements that come first to `lines`, and gives the expression. `known` have names already."""
        order = list(in_order(root, lambda x: () if x in known else _before(x)))
        uses = Counter([root])
        for x in reversed(order):
            for part in () if x in known else x.mentions if isinstance(x.form, str) else _before(x):
                is_repeated = isinstance(x.form, Block) and part not in x.parts[:2]
                uses[part] += uses[x] if _is_view(x) else 1 + is_repeated
        texts = known.new_child()

        def named(x: Code, value: str) -> str:
            name = known[x] = texts[x] = self.fresh(self._wish(x))
            lines.append(f"{name} = {value}")
            return name

        for x in (x for x in order if x not in known):
            if isinstance(x.form, Variable):
                known[x] = self.names[x.form]
            elif isinstance(x.form, Shift):
                matrix, diagonal = x.parts
                is_new = matrix not in known and matrix.form in ("{} @ {}", "{} + {}", "{} - {}", "{} * {}", "{} / {}")
                name = named(x, texts[matrix] if is_new else _filled("{}.copy()", [texts[matrix]]))
                lines.append(f"{name}[np.diag_indices_from({name})] += {texts[diagonal]}")
            elif isinstance(x.form, Block):
                self._compound(x, x.form, named(x, texts[x.parts[0]]), texts[x.parts[1]], known, lines)
            else:
                while len(text := _filled(x.form, [texts[part] for part in x.parts])) > _WIDTH:
                    long = [part for part in x.parts if part not in known and len(texts[part]) > _WIDTH // 8]
                    if not long:
                        break
                    named(part := max(long, key=lambda part: len(texts[part])), texts[part])
                texts[x] = text
                is_named = x in self.hints and not str(x.form).startswith("np.arange") and x is not root
                if x.parts and ((uses[x] > 1 and not _is_view(x)) or is_named):
                    named(x, text)
        return texts[root]

    def _compound(
        self, x: Code, form: Block, name: str, over: str, known: ChainMap[Code, str], lines: list[str]
    ) -> None:
        counter = ""
        if form.counter:
            counter = self.names[form.counter] = self.fresh(form.counter.name)
        inner: list[str] = []
        body = self.block(x.parts[2], known.new_child(), inner)
        inner.append(form.update.format(name=name, counter=counter, body=body))
        lines += [form.head.format(counter=counter, over=over), *(_INDENT + line for line in inner)]
        self._taken.discard(counter)

    def _wish(self, x: Code) -> str | None:
        if x in self.hints or not isinstance(x.form, str):
            return self.hints[x] if x in self.hints or isinstance(x.form, str) else x.form.name
        if x.form == "{} @ {}" and any(a.form == "{}.T" and a.parts == (b,) for a, b in (x.parts, x.parts[::-1])):
            return "gram"
        return next((name for word, name in _WORDS.items() if word in x.form), None)


def _is_view(x: Code) -> bool:
    """Whether it costs nothing to write it again."""
    if x.is_plain and x.form in ("{} + {}", "{} - {}"):
        return not any(part.parts for part in x.parts)
    return x.form in ("{}.T", "{}[:, None]", "{}[None, :]", "len({})", "{}.shape[1]", "{}.eigenvectors", "({}, {})")


def _before(x: Code) -> Iterator[Code]:
    """What is worked out before it: its parts, or for a loop the largest parts of the body that do not change."""
    if not isinstance(x.form, Block):
        yield from x.parts
        return
    yield from x.parts[:2]
    if x.form.counter:
        changing = in_order(x.parts[2], lambda y: () if y.counters <= x.counters else _outside_conditions(y))
        yield from (y for y in changing if y.counters <= x.counters and y.parts)


def _outside_conditions(x: Code) -> Iterable[Code]:
    if isinstance(x.form, Block):
        # A start is updated in place, so each pass needs its own.
        return (*x.parts[0].parts, *x.parts[1 : 3 if x.form.counter else 2])
    return x.parts


def _filled(template: str, texts: list[str]) -> str:
    """Python's own printer leaves the brackets that are needed."""
    tree = ast.parse(template.format(*(f"({text})" for text in texts)), mode="eval")
    for node in ast.walk(tree):
        # Python needs none in `a * b @ c`, but a reader does. A call of no name prints as brackets.
        if isinstance(node, ast.BinOp) and isinstance(node.left, ast.BinOp):
            signs = {type(node.op), type(node.left.op)}
            if signs in ({ast.MatMult, ast.Mult}, {ast.MatMult, ast.Div}):
                node.left = ast.Call(ast.Name(""), [node.left], [])
    return ast.unparse(tree).replace("'", '"')


def module(name: str, arguments: list[str], summary: str, lines: list[str]) -> str:
    """The function, after the imports and the helpers that it uses."""
    body = "\n".join(lines)
    helpers = [text.strip() for helper, text in HELPERS.items() if re.search(rf"(?<![\w.]){helper}\(", body)]
    imports = ["import numpy as np", *(f"import {x}" for x in ("scipy.linalg", "scipy.special") if f"{x}." in body)]
    said = textwrap.wrap(f'"""{summary}"""', _WIDTH + 8, break_long_words=False) if summary else []
    function = f"def {name}({', '.join(arguments)}):\n" + "\n".join(_INDENT + line for line in (*said, *lines))
    return "\n\n\n".join(["\n".join(imports), *helpers, function]) + "\n"
