"""The little English that the reader knows. Any other word is not understood, and can only weaken a verdict."""

from collections.abc import Sequence
from functools import cache
from typing import Literal


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a word makes of the formulas after it.
Mood = Literal["state", "reason", "define", "assume", "if", "for", "aim", "solve", "deny"]
_MOODS: dict[Mood, frozenset[str]] = {
    "state": word_set(
        "then thus hence therefore so have has get gets obtain obtains follows implies imply gives yields becomes find "
        "see note notice observe recall conclude shows which leads holds moreover consequently apply giving "
        "yielding implying"
    ),
    "reason": word_set("since because using use used uses as by"),
    "define": word_set(
        "let letting define defined defines defining denote denoted denotes denoting write writing set setting put "
        "where with take taking choose choosing chosen introduce call substituting"
    ),
    "assume": word_set("suppose assume assumes assumed assumption fix consider throughout subject"),
    "if": word_set("if when whenever provided case under given assuming supposing"),
    "for": word_set("for every any each all"),
    "aim": word_set(
        "show prove claim suffices sufficient enough need needs want require requires ensure verify whether "
        "establish demonstrate remains goal wish event test"
    ),
    "solve": word_set("solve solving equating roots"),
    "deny": word_set("not unless otherwise either or cannot false"),
}
MOODS = {word: mood for mood, words in _MOODS.items() for word in words}

# They open a clause that needs a main clause beside it.
SUBORDINATE = _MOODS["if"] | word_set("letting defining denoting writing setting with taking choosing substituting")
# They may stand between a cue and the formula that it is about.
GLUE = word_set(
    "that such the a an also further now first next and , : ( ) be is are we have has hold holds for all any every "
    "each some satisfy satisfies satisfying constant constants scalar scalars number numbers vector vectors matrix "
    "matrices integer integers i e in addition moreover additionally both ref"
)
# After a formula, they say that it holds in some sense or in some cases only.
QUALIFIERS = word_set("or expectation average distribution law probability otherwise unless except approximately")
# A sentence with one of these speaks of some value of an index, not of all.
PARTICULAR = word_set("some exists exist such induction inductive inductively smallest largest")
# A sentence with one of these leaves the case that was supposed before it.
TURNS = word_set(
    "otherwise conversely general arbitrary contradiction contradicts contradicting absurd impossible inductive "
    "alternative complement remaining cases"
)
# A sentence with one of these takes back an assumption that it cites.
DISOWNING = word_set(
    "without relax relaxing unlike drop dropping remove replace violated fails fail instead not longer"
)
# With a word of both, it takes back what was last assumed.
WITHDRAWING = DISOWNING - {"not", "instead", "longer"}
ASSUMPTIONS = word_set("assumption assumptions hypothesis condition conditions restriction requirement")
# A sentence with one of these may say what a name in it is.
DESCRIBING = word_set(
    "let be is are has have does do denote denotes equal equals write take choose suppose assume if when whenever "
    "since because for condition"
)
# Only these may stand before a property that a name has.
_BEFORE_PROPERTY = word_set(
    "a an the any some every all two each and , also both real square fixed given known strictly assumed to be "
    "dimensional valued deterministic arbitrary column row sample population corresponding associated resulting same"
)
# The link is meant for some values only, or loosely.
HEDGES = word_set(
    "probability sufficiently large small enough eventually asymptotically approximately approximation some exists "
    "exist general distinct constant constants ignoring dropping neglecting omitting unless "
    "solve solving solution roots zero optimality optimum maximum minimum stationary condition conditions "
    "suitable appropriate certain choice generality "
    "whp orthogonality idempotence commute conditionally conditional constraint wrong incorrect mistake"
)
# It follows from what was said before.
SEQUELS = word_set("then thus hence therefore this so consequently")
# They say nothing about the symbols beside them.
NEUTRAL = word_set(
    "a an the and be is are we it its that of in to on any all every each for let then have has now two three also "
    "consider take fix given suppose assume where with define denote write put set if since so thus hence therefore "
    "get obtain follows gives yields holds moreover next here real arbitrary vector vectors matrix matrices scalar "
    "scalars number numbers point points square following identity inequality expanding expand by lemma theorem "
    "proposition proof , ; : ( )"
)

NOUNS = {
    **dict.fromkeys(("scalar", "scalars", "integer", "integers", "number", "numbers"), "scalar"),
    **dict.fromkeys(("vector", "vectors"), "vector"),
    **dict.fromkeys(("matrix", "matrices", "rotations"), "matrix"),
    **dict.fromkeys(("function", "functions", "depend", "depends"), "function"),
    **dict.fromkeys(("operator", "operators"), "operator"),
}
# Such a matrix is semidefinite, unless it is of one thing with another.
SQUARES = ("covariance", "correlation", "precision", "gram", "kernel", "information")
_PROPERTIES = (
    (("positive", "semi", "definite"), "psd"),
    (("positive", "semidefinite"), "psd"),
    (("nonnegative", "definite"), "psd"),
    (("non", "negative", "definite"), "psd"),
    (("positive", "definite"), "pd"),
    (("non", "singular"), "invertible"),
    (("non", "negative"), "nonnegative"),
    (("orthogonal", "projection"), "projector"),
    (("orthogonal", "projector"), "projector"),
    (("unit", "vector"), "unit"),
    (("unit", "vectors"), "unit"),
    *(((word, "matrix"), "psd") for word in SQUARES),
    (("hessian",), "symmetric"),
    *(((word,), "psd") for word in ("psd", "spsd")),
    *(((word,), "pd") for word in ("pd", "spd")),
    *(((word,), "symmetric") for word in ("symmetric", "symmetry")),
    *(((word,), "invertible") for word in ("invertible", "nonsingular")),
    *(((word,), "orthonormal") for word in ("orthonormal", "orthogonal")),
    *(((word,), word) for word in ("diagonal", "idempotent", "positive", "nonnegative", "random")),
)
_NEGATIONS = word_set(
    "not non or skew anti block necessarily nearly approximately rows off neither cross plus left right between mixed "
    "transition markov convolution"
)


def affirmed(words: Sequence[str]) -> list[str]:
    """The properties in a phrase about a name, unless a word such as "almost" comes before them."""
    flags, left = properties(words)
    first = next((at for at in range(len(words)) if properties(words[: at + 1])[0]), 0)
    lead = [word for word in words[:first] if word in left]
    return flags if all(word in _BEFORE_PROPERTY or word in NOUNS for word in lead) else []


@cache
def _begun_by(word: str) -> list[tuple[tuple[str, ...], str]]:
    return [each for each in _PROPERTIES if each[0][0] == word]


def properties(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The properties that a phrase gives, and the words that are left. A phrase with a negation gives none."""
    found, left, at = [], [], 0
    while at < len(words):
        begun = _begun_by(words[at])
        phrase, flag = next(((p, f) for p, f in begun if tuple(words[at : at + len(p)]) == p), ((), ""))
        found += [flag] if flag else []
        left += [] if flag else [words[at]]
        at += len(phrase) or 1
    return ([], list(words)) if _NEGATIONS.intersection(left) else (found, left)
