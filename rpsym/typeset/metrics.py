"""How wide TeX will set a formula, estimated without TeX from the widths of Computer Modern. The unit is the em."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S| +", re.DOTALL)


def _table(rows: dict[float, str]) -> dict[str, float]:
    return {token: size for size, tokens in rows.items() for token in tokens.split()}


_WIDTHS = _table(
    {
        0.0: r"\nolimits \limits \displaystyle \textstyle \left \right",
        -0.17: r"\!",
        0.17: r"\,",
        0.28: r". , : ; ! ' [ ] | \; \lvert \rvert \cdot \prime \colon",
        0.35: r"i l t \iota",
        0.39: r"( )",
        0.47: r"b c e j q s \ell \epsilon \varepsilon",
        0.50: r"0 1 2 3 4 5 6 7 8 9 / a d g o p r v z \{ \} \lVert \rVert \| \star \ast \theta \eta \rho \xi \zeta *",
        0.56: r"k u x y I \tau \nu \gamma \delta \forall \partial",
        0.60: r"f h n \beta \lambda \mu \sigma \phi \kappa \pi",
        0.67: r"J L S \alpha \varphi \psi \omega \chi \in",
        0.74: r"w A E R T Z \Sigma \Lambda \Phi \Omega \Gamma",
        0.91: r"m D K N H X",
        1.0: r"\quad",
        1.09: r"M W",
        2.0: r"\qquad",
    }
)
_OTHER = 0.8
_BINARY = {"+", "-", r"\cdot", r"\times", r"\pm", r"\otimes", r"\odot", r"\circ"}
_RELATIONS = {"=", "<", ">", ":", r"\le", r"\ge", r"\ne", r"\in", r"\preceq", r"\succeq", r"\succ", r"\sim", r"\approx"}
_FUNCTIONS = {r"\exp", r"\log", r"\det", r"\min", r"\max", r"\arg", r"\tanh"}
_UPRIGHT = {r"\mathrm", r"\operatorname", r"\text", r"\textup", r"\textrm", r"\textbf", r"\mathit", r"\mathsf"}
_WRAPPERS = dict.fromkeys((r"\mathbf", r"\boldsymbol", r"\bm"), 1.16) | dict.fromkeys(
    (r"\hat", r"\tilde", r"\bar", r"\dot", r"\check", r"\vec", r"\widehat", r"\widetilde", r"\overline"), 1.0
)
_WRAPPERS |= dict.fromkeys((r"\mathbb", r"\mathcal", r"\mathfrak", r"\ensuremath"), 1.0)
_GROWTH = {"big": 0.1, "Big": 0.2, "bigg": 0.33, "Bigg": 0.4}
_SCRIPT = 0.8


@dataclass
class Atom:
    """One symbol or group of a formula, with its scripts."""

    width: float
    kind: str = "ordinary"  # or binary, relation, function, open, close, comma, space
    limits: bool = False
    lowered: float | None = None
    raised: float | None = None

    @property
    def total(self) -> float:
        scripts = max(self.lowered or 0, self.raised or 0)
        return max(self.width, scripts) if self.limits else self.width + scripts + (0.05 if scripts else 0)


@lru_cache(maxsize=8192)
def width(latex: str) -> float:
    """The width of a formula in display style."""
    return _row(atoms(latex))


def text_width(text: str) -> float:
    """The width of upright text."""
    return sum(
        0.31 if c in " .,:;'()fijl" else 0.39 if c in "rst" else 0.8 if c < "a" or c in "mw" else 0.52 for c in text
    )


def atoms(latex: str) -> list[Atom]:
    """The outermost atoms of a formula."""
    return _atoms(iter(_TOKEN.findall(latex)))


def _atoms(tokens: Iterator[str]) -> list[Atom]:
    row: list[Atom] = []
    for token in tokens:
        if token in ("^", "_", "'"):
            if not row:
                row.append(Atom(0))
            size = 0.23 if token == "'" else _SCRIPT * sum(atom.total for atom in atoms(_argument(tokens)))
            setattr(row[-1], "lowered" if token == "_" else "raised", size)
        elif not token.isspace():
            row.append(_atom(token, tokens))
    return row


def _atom(token: str, tokens: Iterator[str]) -> Atom:
    if token == "{":
        return Atom(width(_group(tokens)))
    if token in (r"\frac", r"\tfrac", r"\dfrac"):
        return Atom(max(_text_style_width(_argument(tokens)) for _ in range(2)) + 0.24)
    if token == r"\overset":
        _argument(tokens)
        return _atom(_argument(tokens), tokens)
    if token == r"\begin":
        return Atom(_table_width(_argument(tokens), _cells(tokens)))
    if token == r"\sqrt":
        return Atom(1 + width(_argument(tokens)))
    if token == r"\sum":
        return Atom(1.45, "function", limits=True)
    if token in _FUNCTIONS:
        return Atom(text_width(token[1:]), "function", limits=token in (r"\min", r"\max"))
    if token in _UPRIGHT:
        words = _argument(tokens)
        starred = words == "*"
        size = text_width(re.sub(r"\\[A-Za-z]+|\\.|[{}]", "i", _argument(tokens) if starred else words))
        return Atom(size, "function" if token == r"\operatorname" else "ordinary", limits=starred)
    if token in _WRAPPERS:
        return Atom(_WRAPPERS[token] * width(_argument(tokens)))
    if sized := re.fullmatch(r"\\([bB]igg?)[lr]?", token):
        bracket = _atom(sign := _argument(tokens), tokens)
        bracket.width += 0.06 if sign.lower().endswith(("vert", "|")) else _GROWTH[sized[1]]
        return bracket
    if token == "\\ ":
        return Atom(0.34, "space")
    return Atom(_WIDTHS.get(token, _OTHER), _kind(token))


def _cells(tokens: Iterator[str]) -> list[list[str]]:
    """The rows of a matrix, up to the end of its environment."""
    rows, depth = [[""]], 0
    for token in tokens:
        depth += (token == r"\begin") - (token == r"\end")
        if depth < 0:
            _argument(tokens)
            break
        if depth or token not in ("&", r"\\"):
            rows[-1][-1] += token
        elif token == "&":
            rows[-1].append("")
        else:
            rows.append([""])
    return rows


def _table_width(environment: str, rows: list[list[str]]) -> float:
    columns = [max(map(_text_style_width, column)) for column in zip_longest(*rows, fillvalue="")]
    if environment == "smallmatrix":
        return sum(_SCRIPT * column + 0.28 for column in columns)
    return sum(columns) + len(columns) - 1 + 2 * (0.42, 0.53, 0.67)[min(len(rows), 3) - 1]


def _text_style_width(latex: str) -> float:
    """Limits stand beside their operator there."""
    return _row([replace(atom, limits=False) for atom in atoms(latex)])


def _kind(token: str) -> str:
    if token in _BINARY:
        return "binary"
    if token in _RELATIONS:
        return "relation"
    if token in ("(", "[", r"\{", r"\lVert", r"\lvert"):
        return "open"
    if token in (")", "]", r"\}", r"\rVert", r"\rvert"):
        return "close"
    return "comma" if token == "," else "ordinary"


def _argument(tokens: Iterator[str]) -> str:
    token = next((token for token in tokens if not token.isspace()), "")
    return _group(tokens) if token == "{" else token


def _group(tokens: Iterator[str]) -> str:
    depth, inside = 1, []
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if not depth:
            break
        inside.append(token)
    return "".join(inside)


def _row(row: list[Atom]) -> float:
    total, before = 0.0, "open"
    for atom in row:
        total += atom.total
        if atom.kind == "relation":
            total += 0.56
        elif atom.kind == "binary":
            total += 0 if before in ("open", "relation") else 0.45
        elif before == "comma" or (before != "open" != atom.kind and "function" in (before, atom.kind)):
            total += 0.17
        before = atom.kind
    return total
