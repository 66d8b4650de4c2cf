"""The two things that a proof may take for granted, and then lists as conditions, of a symbol that no comment declares.

A scalar may be positive, unless the paper lets it take either sign. A symbol may be fixed under a mean.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from rpsym.links.means import DRAWN, atoms, conditions_of, fixed_atoms, is_mean, text_of
from rpsym.links.probabilities import is_density, probability
from rpsym.links.signs import positivity
from rpsym.paper.claims.laws import says_random
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts.statement import CHECKED, Statement, letters_of
from rpsym.paper.infer.spaces import said_by
from rpsym.paper.syntax.pieces import Piece, inside, spell
from rpsym.paper.tex.tokens import joined
from rpsym.paper.tex.vocabulary import EXPECTATIONS
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import ABOVE, INTERVAL, RANGE, Call, Fixed, Over, is_chance
from rpsym.terms.traversal import constant, walk

_PARAMETER = re.compile(
    r"(\\(mathbf|boldsymbol)\{)?(\\(alpha|beta|theta|mu|sigma|lambda|eta|gamma|rho)|[a-cA-DHMX])\}?"
)
_VARIABLE = re.compile(r"[XYZ]$|\\(wide)?hat")
_DRAWN_FUNCTION = re.compile(r"\\(wide)?(hat|tilde)|[U-Z]|.*_\{?[ijI]")
_NOISY = {"stochastic", "random", "noisy", "potential", "process", "estimator", "estimate", "unbiased"}
_LOG_OF_RATE = re.compile(r"\\mathrm\{l(og|n)\}\(?(\\[a-z]+|[pq]|1-.*)\)?")
_FROM_ZERO = re.compile(r"(>|\\ge|=|[\[(]|\\to)\d|\d(<|\\le)|\\mathbb\{N\}|\\in\[\w\]|\\to\\infty|_\+")
_SPAN = re.compile(r"[^(]*_\{[^{}]*:.*\}")
_EITHER_SIGN = re.compile(r"\b((possibly|be|or) negative|(either|any|arbitrary) sign|indefinite)\b|\\pm ?1")
_ESTIMATES = {"estimate", "estimator"}


class Assumptions:
    """If they are `generous`, a usual letter for a parameter is fixed though no side shows it outside a mean."""

    def __init__(self, reading: Reading, link: n.Relation, generous: bool = False) -> None:
        self._reading = reading
        self.is_generous = generous
        self._signed = {str(part.arg) for part in walk(link) if isinstance(part, n.Apply) and part.function == "abs"}
        extremes = (part for part in walk(link) if isinstance(part, Notation) and part.kind in ("maximum", "minimum"))
        self._signed |= {str(each) for part in extremes if n.as_term(0) in part.args for each in part.args}
        # "x > 0 if x > 0" decides nothing.
        sides = (link.lhs, link.rhs) if isinstance(link, n.Compare) else ()
        self._signed |= set(map(str, sides)) if any(constant(side) is not None for side in sides) else set()
        self.fixed = cache(self._fixed)
        self._is_signed = cache(partial(self._says, _takes_either_sign))
        self._is_random = cache(self._random)
        for over in (part for part in walk(link) if isinstance(part, Over) and not self._starts_positive(part)):
            self._signed |= {str(x) for x in over.variables}

    def _starts_positive(self, over: Over) -> bool:
        """Only its range gives a sign to a bound variable."""
        if over.label not in (RANGE, INTERVAL, ABOVE):
            return bool(_FROM_ZERO.search(over.label.replace(" ", "")))
        return constant(over.limits[0]) == 0 or positivity(over.limits[0], self.may_be_positive) is not None

    def letters(self, *terms: Term) -> frozenset[str]:
        letters = self._reading.symbols.letters
        return frozenset(each for term in terms for part in _named(term) for each in letters.get(part.name, ()))

    def _is_declared(self, atom: Term) -> bool:
        return any(
            self._reading.symbols.how.get(part.name) == "declared" and "integer" not in part.flags
            for part in _named(atom)
        )

    def may_be_positive(self, atom: Term) -> bool:
        if isinstance(atom, Call) and atom.name == DRAWN:
            return isinstance(own := atom.args[0], Call) and is_density(own) and self.may_be_positive(own)
        named = isinstance(atom, n.Symbol) or (isinstance(atom, Call) and (atom.is_member or is_density(atom)))
        if not (named and atom.is_scalar and isinstance(atom, n.Symbol | Call)) or "positive" in atom.flags:
            return False
        if isinstance(atom, Call) and is_density(atom):
            return self._reading.symbols.how.get(atom.name) != "declared" and str(atom) not in self._signed
        if self._reading.symbols.how.get(atom.name, "declared") == "declared" or str(atom) in self._signed:
            return False
        return not any(map(self._is_signed, self._reading.symbols.letters[atom.name]))

    def _says(self, says: Callable[[Statement, str], bool], letter: str) -> bool:
        return any(says(each, letter) for each in self._reading.scope.about([letter]))

    def _random(self, letter: str) -> bool:
        """So is an estimate, and what is defined from something random."""
        own = [x for x in self._reading.scope.about([letter]) if x.left and x.left[0].text == letter]
        named = (x.setting.sentence for x in own if x.role == "mention" and x.setting.sentence)
        defining = (x for x in own if x.role == "definition" and not any(map(_averages, inside(x.right))))
        letters = {letter}.union(*(x.letters for x in defining))
        return any(self._says(says_random, x) for x in letters) or (
            self.is_generous and any(_ESTIMATES.intersection(each.words) for each in named)
        )

    def is_random(self, term: Term) -> bool:
        return not any(map(is_mean, walk(term))) and any(map(self._is_random, self.letters(term)))

    def may_divide(self, term: Term) -> bool:
        return all("positive" in getattr(atom, "flags", ()) or self.may_be_positive(atom) for atom in atoms(term))

    def _fixed(self, relation: n.Relation) -> frozenset[Term]:
        return fixed_atoms(relation, self._may_be_fixed, self.is_given, self.parameters(relation))

    def parameters(self, relation: n.Relation) -> frozenset[Term]:
        """They count only beside an estimate or something else that is random, and if no mean is of them alone."""
        means = (
            [part for part in walk(relation) if isinstance(part, Over) and is_mean(part)] if self.is_generous else []
        )
        under = {atom for mean in means for atom in atoms(mean.body)}
        random = {atom for atom in under if any(map(self._is_random, self.letters(atom)))}
        random |= {x for x in under if isinstance(x, n.Symbol) and _VARIABLE.match(x.name) and x.shape[1] == 1}
        usual = {x for x in under - random if isinstance(x, n.Symbol) and _PARAMETER.fullmatch(x.name)}
        usual = {x for x in usual if not (x.is_scalar and x.name[0].isupper())} - {mean.body for mean in means}
        return frozenset(usual - set(atoms(relation, into_means=False)) if random else ())

    def is_given(self, atom: Term, mean: Over, is_pinned: bool = False) -> bool:
        """An event after the bar, such as X > 0, does not give X. With `is_pinned`, X = x does."""
        given = conditions_of(mean)
        if not given.items or not isinstance(atom, n.Symbol | Call):
            return False
        if any(x in atom.free for part in walk(mean.body) for x in part.bound):
            return False
        variables = given.variables.union(given.values if is_pinned else ())
        if text_of(atom) in (*variables, *given.values.values()):
            return True
        if is_chance(atom):
            chance = probability(atom)
            if chance is None or not chance.given or chance.parameters.terms or not given.is_of_the_usual_law:
                return False
            is_fixed = all(each.terms[1:] and constant(each.terms[-1]) is not None for each in chance.own)
            return is_fixed and all(each.text in given.variables for each in chance.given)
        arguments = atom.args[atom.indices_count :] if isinstance(atom, Call) else ()
        parts = [x for each in arguments for x in atoms(each, into_means=False)]
        # A function of a mere value, such as the outcome Y(a), may well be random.
        is_plain = isinstance(atom, Call) and not self._may_hide(atom, mean)
        is_plain = is_plain and any(text_of(x) in variables for each in parts for x in walk(each))
        return is_plain and all(self.is_given(x, mean, is_pinned) for x in parts)

    def _may_hide(self, call: Call, mean: Over) -> bool:
        """Whether a function may depend on more than its arguments, as a fitted, a noisy or a sampled one does."""
        own = self._reading.symbols.letters.get(call.name, frozenset())
        scope = self._reading.scope
        naming = (x for x in scope.about(own) if x.role in ("mention", "aside") and x.left and x.left[0].text in own)
        words = {*(y for x in naming for y in x.setting.prose), *(y for x in scope.sentences[:2] for y in x.words)}
        if call.indices_count or _DRAWN_FUNCTION.match(call.name) or words & _NOISY:
            return True
        heads = ((x, x.head) for x in scope.about(own) if x.role == "definition" and x.head)
        hidden = (letters_of(x.right) - letters_of(head.parameters or ()) for x, head in heads if head.name.text in own)
        return any(each & self.letters(mean.body) for each in hidden)

    def _may_be_fixed(self, atom: Term, mean: Over) -> bool:
        over, given = self._reading.means.get(mean.label, (frozenset(), frozenset()))
        if isinstance(atom, Over):
            # A mean with a subscript or a bar is itself random.
            return atom.kind != "mean" or atom.label in (mean.label, r"\mathbb{E}")
        if not self._reading.integrated.get(mean.label, frozenset()).isdisjoint(atom.free):
            return False
        if text_of(atom) in conditions_of(mean).subjects:
            return False
        letters = self.letters(atom)
        # A span such as x_{1:n} holds the members that the mean is over.
        spanned = self.letters(*(x for x in _named(atom) if _SPAN.fullmatch(str(x))))
        if spanned and spanned & (over | given | self.letters(*(x for x in atoms(mean.body) if x != atom))):
            return False
        if letters & over and ":" in mean.label:
            return False
        if self._is_declared(atom) or (isinstance(atom, n.Symbol) and letters & over and len(over) > 1):
            return False
        # What the paper calls random may still be known to a conditional mean.
        return bool(over or given) or not any(map(self._is_random, letters))

    def conditions(self, fixed: frozenset[Term], relation: n.Relation, facts: Sequence[n.Relation]) -> list[n.Relation]:
        """Those of the fixed atoms that stand under a mean, or in a fact of which the mean may have been taken."""
        means = [part for part in walk(relation) if isinstance(part, Over) and part.kind == "mean"]
        under = {atom for each in (*(mean.body for mean in means), *facts) for atom in atoms(each)}
        needed = (
            atom for atom in fixed & under if not is_mean(atom) and not all(self.is_given(atom, mean) for mean in means)
        )
        return [Fixed(atom) for atom in sorted(needed, key=str)]


def _averages(piece: Piece) -> bool:
    return piece.text in EXPECTATIONS or any(word in piece.text.lower() for word in ("var", "cov"))


def _named(atom: Term) -> Iterator[n.Symbol | Call]:
    return (part for part in walk(atom) if isinstance(part, n.Symbol | Call))


def _text(statement: Statement) -> str:
    """Its sentence, without the displays."""
    parts = statement.setting.sentence.parts if statement.setting.sentence else ()
    return " ".join(x if isinstance(x, str) else "" if x.displayed else joined(x.tokens) for x in parts)


def _takes_either_sign(statement: Statement, letter: str) -> bool:
    own = len(statement.left) == 1 and statement.left[0].text == letter
    if not own and [piece.text for piece in statement.right] != [letter]:
        return False
    left, right = spell(statement.left), spell(statement.right)
    if own and (statement.sign.text == r"\sim" or statement.quality == "random"):
        return True
    words = statement.setting.prose
    is_named = statement.is_subject or (statement.cue == "let" and statement.role not in (*CHECKED, "mention"))
    if own and is_named and _EITHER_SIGN.search(_text(statement)):
        return True
    if own and statement.role == "mention":
        return (
            "non" not in words
            and bool({"real", "negative", "sign", "rademacher"} & set(words))
            and "positive" not in words
        )
    if own and statement.role == "declaration":
        return "-" in right or ((said := said_by(statement)) is not None and not said.flags)
    if own and statement.role == "definition":
        return right.startswith("-") or right == "0" or bool(_LOG_OF_RATE.fullmatch(right))
    if not own:
        return left.startswith("-")
    return statement.sign.text in ("<", r"\le") and (right == "0" or right.startswith("-"))
