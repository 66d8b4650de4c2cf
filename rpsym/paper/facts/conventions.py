"""Standard notation that papers use in several ways, and the sentences that say which way is theirs.

Where no sentence does, a link is checked under each meaning: see `links.meanings`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.pieces import spell


class Convention(NamedTuple):
    """If the first meaning `is_usual`, a proof may take it. Otherwise a proof has to hold under each."""

    notation: str
    meanings: tuple[str, ...]
    is_usual: bool = False


BARE_NORM = Convention(r"\|\cdot\|", ("spectral norm", "Frobenius norm"))
TWO_NORM = Convention(r"\|\cdot\|_2", ("spectral norm", "Frobenius norm"), is_usual=True)
END_NORMS = Convention(r"\|\cdot\|_1, \|\cdot\|_\infty", ("induced norms", "entrywise norms", "Schatten norms"))
ORDER = Convention(r"\lambda_i(\cdot)", ("eigenvalues from the largest", "eigenvalues from the least"))
LEAST = Convention(r"\lambda_{\min}, \sigma_{\min}", ("least value", "least value that is not 0"), is_usual=True)
OBLONG = Convention(
    r"\sigma_{\min}(\cdot)", ("least stretch of a unit vector", "last of min(rows, columns) singular values")
)
ROOT = Convention(r"(\cdot)^{1/2}", ("symmetric root",), is_usual=True)
INVERSE = Convention(r"(\cdot)^{-1}", ("inverse",), is_usual=True)
FUNCTION = Convention(r"\exp, \log", ("functions of a matrix", "functions of each entry"), is_usual=True)
STACKING = Convention(r"\mathrm{vec}", ("stack of the columns", "stack of the rows"), is_usual=True)
COLUMNS = Convention(r"u \otimes v", ("Kronecker product", "outer product"))
LAYOUT = Convention(
    r"\partial y/\partial x", ("Jacobian with a row for each y_i", "Jacobian with a column for each y_i"), is_usual=True
)
STILL = Convention(r"\mathrm{d}", ("differential in the letters that show one", "differential in every letter"))
EIGENVALUE = Convention(r"\lambda(\cdot)", ("eigenvalue",), is_usual=True)
SINGULAR = Convention(r"\sigma(\cdot)", ("singular value",), is_usual=True)
SPREAD = Convention(
    "N(m, s)", ("normal law of variance s", "normal law of deviation s", "normal law of precision s"), is_usual=True
)
PRODUCTS = {
    r"\otimes": Convention(r"\otimes", ("Kronecker product",), is_usual=True),
    r"\odot": Convention(r"\odot", ("entrywise product",), is_usual=True),
    r"\circ": Convention(r"\circ", ("entrywise product",), is_usual=True),
}
# A meaning that rpsym does not know, which makes the notation opaque.
OTHER = -1

_NORM = re.compile(r"\\\|(?:\\cdot|(?:\\\w+\{)?\\?[A-Z][a-z]*\}?)\\\|(?:_(.*))?")
_NAMING = re.compile(r"\b(denot\w+|is|are|be|write|use|for|means?|stands?|represents?)\b")
_SPECTRAL = re.compile(r"\b(spectral|operator) (\( \w+ \) |or \w+ |and \w+ )?norms?\b")
_END_WORDS = (r"induced|operator|(column|row) sum", r"(entry|element|component) ?wise", "schatten|nuclear|trace")
_ORDER_WORDS = (
    r"th largest|(?<!non )\b(decreasing|descending)|non ?increasing",
    r"th smallest|(?<!non )\b(increasing|ascending)|non ?decreasing",
)
_ENTRYWISE = (
    r"hadamard|schur product|(entry|element|component|coordinate|point) ?wise"
    r"|(to|of) (each|every) (entry|element)"
)
_ROOTED = re.compile(r"[A-Z][a-z]*\}?(_\w|_\{[^{}]*\})?\^\{-?(1/2|\\frac\{1\}\{2\})|\\sqrt\{(\\\w+\{)?\\?[A-Z]")
_OTHER_SPREAD = re.compile(
    r"((normal|gaussian).* paramet\w+ (by|with|in)\b|second (argument|parameter)|we write .*(normal|gaussian))"
    r".*(precision|deviation)"
)
_NO_INVERSE = re.compile(r"pseudo ?inverse|moore|generali[sz]ed inverse")
_OTHER_EIGENVALUES = re.compile("modul|magnitude|absolute|real part|generali|restricted|sparse")
_FIRST = re.compile(r"(\|?)\\lambda_1(\(.*\))?\|?")


def said(statements: Sequence[Statement], words: Sequence[str]) -> Iterator[tuple[Convention, int]]:
    """The meanings that one sentence gives."""
    text, shown = " ".join(words), " ".join(each.typed for each in statements)
    sides = [_typed(each) for each in statements]
    if _NAMING.search(text) and "not" not in words:
        yield from _products(sides, statements, text)
        own = (_NORM.fullmatch(side) for each, side in zip(statements, sides, strict=True) if each.role != "claim")
        yield from _norms({found[1] or "" for found in own if found}, shown, text)
    yield from _spectra(statements, shown, text)
    everywhere = "operations" in words and re.search(_ENTRYWISE, text)
    factor = re.search(rf"cholesky|triangular|(any|some) (matrix|square root)|a matrix such|{_ENTRYWISE}", text)
    if everywhere or (factor and (_ROOTED.search(shown) or "square roots" in text)):
        yield ROOT, OTHER
    named = (side for each, side in zip(statements, sides, strict=True) if each.role in ("aside", "mention"))
    if _NO_INVERSE.search(text) and any(re.search(r"\^\{-1(/2)?\}$", side) for side in named):
        yield INVERSE, OTHER
    entrywise = re.search(f"{_ENTRYWISE}|attention|softmax", text)
    if everywhere or (entrywise and re.search(r"\b(exp|exponential|log|logarithm)\b", f"{shown} {text}")):
        yield FUNCTION, 1
    if r"\mathrm{vec}" in shown.lower() and re.search(r"stack|concatenat|flatten|major|vectori|denot", text):
        ways = (rf"\b{way} ?(s|major|wise|by|stacking)\b" for way in ("column", "row"))
        yield from ((STACKING, at) for at, way in enumerate(ways) if re.search(way, text))
        yield from [(STACKING, OTHER)] if re.search("triang|diagonal|distinct|unique", text) else ()
    if re.search(_OTHER_SPREAD, text) and "variance" not in words:
        yield SPREAD, OTHER
    if "layout" in words:
        yield from ((LAYOUT, at) for at, word in enumerate(("numerator", "denominator")) if word in words)


def _typed(statement: Statement) -> str:
    return spell([piece for piece in statement.left if piece.kind != "gap"]).replace("||", r"\|")


def _products(sides: Sequence[str], statements: Sequence[Statement], text: str) -> Iterator[tuple[Convention, int]]:
    """A sentence that explains a sign has to say the expected thing of it."""
    explained = [side for side, each in zip(sides, statements, strict=True) if each.role == "aside" and len(side) < 40]
    for sign, convention in PRODUCTS.items():
        alone = sign in explained
        if any(sign in side for side in explained) and (alone or re.search("product|multiplication|composition", text)):
            expected = re.search("kronecker|tensor|outer" if sign == r"\otimes" else _ENTRYWISE, text)
            other = re.search(
                "composition" if sign == r"\circ" else "khatri" if sign == r"\odot" else "symmetric kronecker", text
            )
            yield convention, 0 if expected and not other else OTHER


def _norms(scripts: set[str], shown: str, text: str) -> Iterator[tuple[Convention, int]]:
    """A word for a norm speaks of the bare one only if no other norm of the sentence answers to it."""
    spectral = bool(_SPECTRAL.search(text))
    if "" in scripts and spectral and not any(re.search("2|op", each) for each in scripts):
        yield BARE_NORM, 0
    if re.search("frobenius|hilbert schmidt", text) and not any(re.search("F|HS", each) for each in scripts):
        yield from ((each, 1) for script, each in (("", BARE_NORM), ("2", TWO_NORM)) if script in scripts)
    usual = spectral or re.search("frobenius|hilbert schmidt|euclid", text) or r"\ell_2" in shown
    nuclear = re.search(r"(nuclear|trace) norm", text) and scripts == {""}
    if "" in scripts and re.search("norm|absolute|largest entry", text) and (nuclear or not usual):
        yield BARE_NORM, OTHER
    if scripts & {"2", "p", "q"} and re.search(f"schatten|{_END_WORDS[1]}", text) and not spectral:
        yield TWO_NORM, 1
    if "2" in scripts and spectral:
        yield TWO_NORM, 0
    if scripts and scripts <= {"1", r"{\infty}"}:
        yield from ((END_NORMS, at) for at, words in enumerate(_END_WORDS) if re.search(words, text))


def _spectra(statements: Sequence[Statement], shown: str, text: str) -> Iterator[tuple[Convention, int]]:
    if re.search(r"\\(lambda|sigma)_\{(\\mathrm\{)?min", shown) and re.search(
        r"(smallest|least|minim\w+) (non ?zero|(strictly )?positive) (eigen|singular)|is (not|non) ?zero", text
    ):
        yield LEAST, 1
    if r"\sigma_" in shown and "singular" in text:
        rising = re.search(_ORDER_WORDS[1], text) or re.search(r"\\sigma_1\S* (\\le|<) \\(sigma_2|dots)", shown)
        yield from [(SINGULAR, OTHER)] if rising else ()
    if r"\lambda_" in shown and "eigenvalue" in text:
        yield from ((ORDER, at) for at, words in enumerate(_ORDER_WORDS) if re.search(words, text))
        yield from ([(EIGENVALUE, OTHER)] if _OTHER_EIGENVALUES.search(text) else ())
    for letter, own, other, convention in (
        ("lambda", "eigen", "singular value", EIGENVALUE),
        ("sigma", "singular", "eigenvalue", SINGULAR),
    ):
        if re.search(rf"\\{letter}_[^ ]*\(", shown) and other in text and own not in text:
            yield convention, OTHER
    for each in statements:
        way = {r"\ge": 0, ">": 0, r"\le": 1, "<": 1}.get(each.sign.text)
        listing = re.match(r"\|?\\(lambda_2|dots)", spell(each.right)) and not each.last
        if (
            way is not None
            and listing
            and (first := _FIRST.fullmatch(_typed(each)))
            and (first[2] or "eigenvalue" in text)
        ):
            yield ORDER, OTHER if first[1] else way
