"""The functions that papers use without a definition, known by their names and the form of their arguments."""

import re
from collections.abc import Sequence

from rpsym.paper.syntax.tree import Name, Tree
from rpsym.terms.opaque import BOUND, SLOT

DIVERGENCES = ("KL", "D_KL", "d_KL", "D_kl")
ENTROPIES = ("H", "h")
_FONT = re.compile(r"\\(math[a-z]+|boldsymbol)|[{} ]")
_DOMAIN = re.compile(
    rf"\\int|\\int_-\\infty\^\+?\\infty|\\int_({BOUND}\\in)?\\mathbbR(\^\w)?"
    rf"|\\(sum|int)_({BOUND}|({BOUND}\\in)?(?P<set>\\[a-zA-Z]+))"
)
PARAMETERS = f"({SLOT}, {SLOT})"
_DENSITIES = tuple(f"({SLOT}{bar} {SLOT}, {SLOT})" for bar in (";", r"\mid"))
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol|vec)\{(\\?\w+)\}")


def plain(typed: str) -> str:
    """A name without its fonts and braces."""
    return _FONT.sub("", typed)


def unbold(name: str) -> str:
    return _BOLD.sub(r"\1", name)


def bare_letter(text: str) -> str:
    """A letter without its font and its accents."""
    return text.rstrip("}").rpartition("{")[2]


def is_law(tree: Tree) -> bool:
    """N(mean, covariance)."""
    return tree.text == PARAMETERS and _head(tree) in ("N", "Normal")


def is_density(tree: Tree) -> bool:
    """N(x; mean, covariance), or with a bar."""
    return tree.text in _DENSITIES and _head(tree) in ("N", "Normal")


def is_bernoulli(tree: Tree) -> bool:
    return len(tree.parts) == 2 and _head(tree) in ("Bernoulli", "Bern", "Ber")


def is_divergence(tree: Tree) -> bool:
    return len(tree.parts) == 3 and _head(tree) in DIVERGENCES


def is_entropy(tree: Tree) -> bool:
    """Whether it is typed as an entropy is. Much else is, too."""
    return len(tree.parts) == 2 and _head(tree) in ENTROPIES


def is_section(tree: Tree) -> bool:
    """A kernel with a dot for one of its points, which is a function and no number."""
    is_dotted = tree.text == PARAMETERS and sum(each.text == r"\cdot" for each in tree.parts[1:]) == 1
    return is_dotted and tree.kind == "call" and tree.parts[0].text in ("k", "K", r"\kappa")


def is_softmax(tree: Tree) -> bool:
    return len(tree.parts) == 2 and _head(tree).lower() == "softmax"


def spectral(tree: Tree) -> tuple[str, str] | None:
    """The letter and the subscript of a call such as \\lambda_{\\min}(A) or \\sigma_i(A)."""
    found = re.fullmatch(r"\\(lambda|sigma)_\\?([^^,]+)(\^-1)?", _head(tree)) if len(tree.parts) == 2 else None
    return (found[1], found[2]) if found else None


def is_scalar(tree: Tree) -> bool:
    extreme = (found := spectral(tree)) is not None and found[1] in ("min", "max")
    return extreme or is_density(tree) or is_divergence(tree)


def named_space(label: str) -> str:
    found = _DOMAIN.fullmatch(re.sub("[{} ]", "", label))
    return re.sub(r"(?<=mathcal)\w", r"{\g<0>}", found["set"] or "") if found else ""


def is_over_all(label: str, variables: Sequence[str]) -> bool:
    """Whether a sum or an integral names no set, or only the space of its variable."""
    found = _DOMAIN.fullmatch(re.sub("[{} ]", "", label))
    letter = plain(variables[0]).partition("_")[0].partition("^")[0] if variables else ""
    own = letter[:1] + letter[1:].capitalize() if letter.startswith("\\") else rf"\mathcal{letter.upper()}"
    return found is not None and (not found["set"] or (found["set"] == own != letter and not variables[1:]))


def _head(tree: Tree) -> str:
    return plain(tree.parts[0].typed) if tree.kind == "call" and isinstance(tree.parts[0], Name) else ""
