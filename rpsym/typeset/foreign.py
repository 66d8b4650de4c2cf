r"""Mathematics that comes from a paper, made safe to hand to TeX.

A script's LaTeX is its author's own, and a script can do anything anyway. A paper may be a stranger's, and is never
executed. So its names and formulas are rebuilt here from commands that only draw a symbol, and whatever else they hold
is printed as the text that it is: `x_{\input{f}}` shows the word \input. The result always compiles.
"""

import re
from collections import deque

from rpsym.terms.opaque import TEX_OPERATORS
from rpsym.typeset.characters import escape, in_formula


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


_GREEK = _commands(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi pi varpi
    rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi
    Omega varGamma varDelta varTheta varLambda varXi varPi varSigma varUpsilon varPhi varPsi varOmega digamma"""
)
SYMBOLS = _GREEK | _commands(
    TEX_OPERATORS
    + """ ell hbar imath jmath Re Im wp aleph infty partial nabla emptyset varnothing forall exists neg not
    top bot perp prime star ast dagger ddagger intercal circ bullet diamond square triangle sharp flat natural
    cdot times div pm mp oplus ominus otimes odot wedge vee cap cup setminus backslash mid parallel colon
    le leq leqslant ge geq geqslant ne neq ll gg lesssim gtrsim prec preceq succ succeq sim simeq approx asymp equiv
    cong propto in notin ni subset subseteq supset supseteq to gets mapsto leftarrow rightarrow leftrightarrow
    Leftarrow Rightarrow Leftrightarrow uparrow downarrow implies iff
    sum prod int oint bigcup bigcap bigoplus bigotimes dots ldots cdots
    langle rangle lfloor rfloor lceil rceil lvert rvert lVert rVert vert Vert
    arcsin arccos arctan cot coth sec csc hslash bmod quad qquad { } | , ; : ! % & # _ $"""
)
ONE_ARGUMENT = _commands(
    """mathbf boldsymbol mathbb mathcal mathrm mathsf mathfrak mathtt mathit operatorname sqrt
    hat widehat tilde widetilde bar overline underline vec check dot ddot breve acute grave mathring"""
)
TWO_ARGUMENTS = _commands("frac tfrac dfrac binom overset underset")
_TEXTS = _commands("text textrm textnormal textup textit textbf textsf texttt emph mbox")
_SIZES = re.compile(r"\\(left|right|middle|[bB]igg?[lrm]?|(no)?limits|(display|text|script)style|ensuremath)")
# The nearest that amsmath and amssymb have.
_INSTEAD = {r"\bm": r"\boldsymbol", r"\mathbbm": r"\mathbb", r"\mathds": r"\mathbb", r"\mathscr": r"\mathcal"}
_INSTEAD |= {r"\mod": r"\bmod", r"\vvmathbb": r"\mathbb", **{rf"\up{x[1:]}": x for x in _GREEK}}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_DEEPEST = 12


def harmless(formula: str) -> str:
    """LaTeX for math mode that looks like `formula`, and does nothing but print."""
    return _row(deque(_TOKEN.findall(" ".join(formula.split()))), 0)


def is_printable(formula: str) -> bool:
    """Whether none of its commands would be shown by its name."""
    return r"\textbackslash" not in harmless(formula)


def _row(tokens: deque[str], depth: int) -> str:
    shown, scripts = "", ""
    while tokens:
        if tokens[0] not in ("_", "^", "'"):
            atom = _atom(tokens, depth)
            shown, scripts = _joined(shown, atom), "" if atom.strip() else scripts
            continue
        sign = tokens.popleft()
        place = "_" if sign == "_" else "^"
        # TeX allows one script in each place, and counts primes as the start of the upper one.
        if place in scripts and not (place == "^" and shown.endswith("'")):
            shown, scripts = shown + "{}", ""
        scripts += place
        if sign != "'":
            bare = tokens and tokens[0].isascii() and tokens[0].isalnum()
            sign += tokens.popleft() if bare else f"{{{_argument(tokens, depth)}}}"
        shown += sign
    return shown


def _atom(tokens: deque[str], depth: int) -> str:
    token = tokens.popleft()
    token = _INSTEAD.get(token, token)
    if token == "{" and depth < _DEEPEST:
        return f"{{{_row(_group(tokens), depth + 1)}}}"
    if token == r"\sqrt" and tokens and tokens[0] == "[" and "]" in tokens and depth < _DEEPEST:
        _, *degree, _ = [tokens.popleft() for _ in range(tokens.index("]") + 1)]
        return rf"\sqrt[{{{_row(deque(degree), depth + 1)}}}]{{{_argument(tokens, depth)}}}"
    if token in ONE_ARGUMENT | TWO_ARGUMENTS and depth < _DEEPEST:
        return token + "".join(f"{{{_argument(tokens, depth)}}}" for _ in range(1 + (token in TWO_ARGUMENTS)))
    if token in _TEXTS:
        return rf"\text{{{escape(''.join(_taken(tokens)))}}}"
    if _SIZES.fullmatch(token):
        return ""
    if token in ("~", "\\ "):
        return r"\;"
    if token in SYMBOLS or re.fullmatch(r"[A-Za-z0-9 +\-*/=<>()\[\]|.,:;!?@]", token):
        return token
    return in_formula(token) if len(token) == 1 and not token.isascii() else rf"\textup{{{escape(token)}}}"


def _argument(tokens: deque[str], depth: int) -> str:
    while tokens and tokens[0] == " ":
        tokens.popleft()
    if tokens and tokens[0] == "{" and depth < _DEEPEST:
        return _row(_taken(tokens), depth + 1)
    return _atom(tokens, depth + 1) if tokens else ""


def _taken(tokens: deque[str]) -> deque[str]:
    """The tokens of the next group, or else the next token."""
    while tokens and tokens[0] == " ":
        tokens.popleft()
    first = tokens.popleft() if tokens else ""
    return _group(tokens) if first == "{" else deque(first and [first])


def _group(tokens: deque[str]) -> deque[str]:
    """The tokens up to the brace that closes the group which has just begun."""
    inside: deque[str] = deque()
    depth = 1
    while tokens and (depth := depth + (tokens[0] == "{") - (tokens[0] == "}")):
        inside.append(tokens.popleft())
    if tokens:
        tokens.popleft()
    return inside


def _joined(before: str, atom: str) -> str:
    """A letter must not lengthen the command before it into another one."""
    return f"{before} {atom}" if atom[:1].isalpha() and re.search(r"\\[A-Za-z]+$", before[-30:]) else before + atom
