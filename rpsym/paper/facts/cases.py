"""Where a case, an example or a setting ends. What a paper derives in one must not be used in another."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile

from rpsym.paper.facts.statement import CHECKED, FOREVER, Statement, letters_of
from rpsym.paper.facts.words import ASSUMPTIONS, SEQUELS, TURNS, WITHDRAWING, word_set
from rpsym.paper.structure.outline import Block, Sentence
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.paper.tex.tokens import joined
from rpsym.paper.tex.vocabulary import EXPECTATIONS

_SUPPOSING = ("suppose", "assume")
_WAYS = {"=": "equal", r"\ne": "apart", "<": "below", r"\le": "below", ">": "above", r"\ge": "above"}
_OTHER_WAY = re.compile(
    r"\b(converse|(other|reverse|opposite) (direction|implication)|(re)?scaling back|for (any|every) other)\b"
    r"|^(sufficiency|necessity)$|^\( (ii|iii|b|c) \)|^if not\b"
)
_ARROW = re.compile(r"\\(Long)?([Ll]eft|[Rr]ight)arrow|\\implie(s|dby)")
_ABSURD = word_set("contradiction contradicts contradicting contrary absurd")
_OPENING = word_set("now next first second finally similarly however but and also , ( ) :")
_CONDITIONS = word_set("if when whenever otherwise under")
_PLACES = word_set("at in for with without on after along during")
# With one of these, the opening words of a sentence point to a part of a formula or of the text, and name no case.
_NO_CASE = word_set(
    "term terms part parts summand factor side sum integral expectation numerator denominator step line equation "
    "inequality identity bound ref assumption assumptions lemma theorem this that these those it which any all each "
    "every particular addition fact turn words summary hand time example instance simplicity brevity convenience "
    "notation order view light following follows above below section appendix both either general algebra"
)
_OF_EXAMPLE = re.compile(r"\b(e g|such as|for (example|instance)|example , \w+|default|say)( ,)?$")
_OF_START = re.compile(r"\b(initiali[sz]\w+|start(s|ing)? (from|at|with))\b( \w+){0,4}$")
_LIKELY = re.compile(r"\bwith (\w+ ){0,2}probability (?!one)|\bwith high probability|\bw ?h ?p\b|\bon the event\b")
_OF_EVENT = re.compile(r"(on|off|under|outside) (the|this|that|its) (\w+ )?(event|complement)")
_OFF_EVENT = re.compile(r"(off|outside) |(on|under) \w+ (complement|(bad|failure|complementary) event)")
_AT_ONCE = word_set("simultaneously uniformly union")
# Within a sentence, these end what it has supposed.
_LEAVING = word_set("otherwise complement complementary off fails general whereas")
_MEAN = re.compile(r"\\math\w+ ?\{?E|\bE ?(\[|\\left\[)")
_RECOVERING = ("recovers", "corresponds", "reduces")
_TRIALS = word_set("experiment experiments experimental simulation simulations toy warm illustration")


class Cases:
    """`statements` are all of the paper's so far."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self._statements = statements
        self._open: dict[Block, list[Statement]] = defaultdict(list)
        # Where each proof by contradiction starts.
        self._absurd: dict[Block, int] = {}
        self._last: Sentence | None = None
        # The number of the example that is open, or 0.
        self.example = self._examples = 0
        self._part: tuple[Block, int] | None = None

    def enter(self, sentence: Sentence, at: int) -> None:
        """`at` counts the formulas before the sentence."""
        block, words, last = sentence.block, sentence.words, self._last
        if _turns(sentence):
            self._leave(block, at)
        while self._open[block] and _is_in_other_part(self._open[block][-1], sentence):
            self._leave(block, at)
        if not _ABSURD.isdisjoint(words):
            if {*_SUPPOSING}.intersection(words):
                self._absurd[block] = len(self._statements)
            elif block in self._absurd:
                self._end_claims(self._absurd.pop(block), at)
        is_sequel = last is not None and last.block is block and not SEQUELS.isdisjoint(words[:1])
        sentence.frame = last.frame if last and is_sequel and last.paragraph == sentence.paragraph else _frame(sentence)
        sentence.is_likely = bool(_LIKELY.search(" ".join(words) + " "))
        if block.kind == "section" and (last is None or last.block is not block) and not block.first:
            block.is_trial = not _TRIALS.isdisjoint(words[:6]) or bool(block.parent and block.parent.is_trial)
        self._last = sentence
        if block.is_text and (last is None or last.paragraph != sentence.paragraph):
            self._note_example(sentence)

    def _note_example(self, sentence: Sentence) -> None:
        """An example in the run of the text lasts to the next heading, save that of its solution."""
        part, opening = (sentence.block, sentence.part), sentence.words[:1]
        if opening == ["example"]:
            self.example = self._examples = self._examples + 1
        elif part != self._part and opening != ["solution"]:
            self.example = 0
        self._part = part

    def add(self, statement: Statement) -> None:
        block = statement.setting.block
        while statement.is_case and any(_are_rivals(each, statement) for each in self._open[block]):
            self._leave(block, statement.setting.at - 1)
        self._open[block] += [statement] if statement.is_case else []

    def _leave(self, block: Block, at: int) -> None:
        """End what was last supposed in the block, and what a proof has derived since."""
        cases = self._open[block]
        for statement in [each for each in cases if each.setting.sentence is cases[-1].setting.sentence]:
            if block.kind == "proof" and statement.cue in _SUPPOSING and statement.stop == FOREVER:
                self._end_claims(statement.number, at)
            statement.stop = min(statement.stop, at)
            cases.remove(statement)

    def _end_claims(self, first: int, at: int) -> None:
        for each in (x for x in self._statements[first:] if x.role in CHECKED and x.setting.at <= at):
            each.stop = min(each.stop, at)


def is_in_passing(sentence: Sentence, at: int, statement: Statement) -> bool:
    """Whether the inline formula at this place only gives an example, or the first value of a name."""
    before = " ".join(part if isinstance(part, str) else "x" for part in sentence.parts[max(at - 7, 0) : at])
    is_start = bool(_OF_START.search(before)) and len(statement.left) == 1 and not statement.left[0].scripted
    is_special = sentence.parts[at + 1 : at + 2] in [[each] for each in _RECOVERING] and statement.cue != "where"
    return statement.sign.text == "=" and (is_start or is_special or bool(_OF_EXAMPLE.search(before)))


def end_of_case(sentence: Sentence, at: int, cue: str) -> int:
    """The place in the sentence up to which something that is supposed here holds. An event says nothing of a mean."""

    def leaves(part: str | Formula) -> bool:
        if isinstance(part, str):
            return part in _LEAVING
        return cue == "event" and part.displayed and bool(_MEAN.search(joined(part.tokens)))

    return next((k for k in range(at + 1, len(sentence.parts)) if leaves(sentence.parts[k])), len(sentence.parts))


def opposes(one: Statement, other: Statement) -> bool:
    """Whether they bound one name from opposite sides, and the first says more than that it is positive."""
    is_alike = len(letters_of(one.left)) == 1 and spell(one.left).strip("|") == spell(other.left).strip("|")
    ways = {_WAYS.get(one.sign.text), _WAYS.get(other.sign.text)}
    return is_alike and spell(one.right) != "0" and ways == {"below", "above"}


def is_only_likely(claim: Statement, link: Statement) -> bool:
    """Whether it holds with high probability, and so says nothing of a mean that the link has, or of the bad event."""
    if not (claim.role in CHECKED and _is_likely(claim)):
        return False
    if link.setting.sentence and _OFF_EVENT.match(link.setting.sentence.frame):
        return True
    return not _is_likely(link) and has_mean(link) and not has_mean(claim)


def is_likely_for_each(statement: Statement, letter: str) -> bool:
    """Whether it holds with high probability for each value of the letter, and is not said to for all at once."""
    sentence = statement.setting.sentence
    if sentence is None or not sentence.is_likely or not _AT_ONCE.isdisjoint(sentence.words):
        return False
    text = " ".join(x if isinstance(x, str) else "#" * _starts_with(x, letter) for x in sentence.parts)
    found = _LIKELY.search(text)
    return found is not None and "event" not in found[0] and ("#" in text[: found.start()] or "fixed #" in text)


def _starts_with(formula: Formula, letter: str) -> bool:
    return not formula.displayed and bool(re.match(rf"{re.escape(letter)}(?![\w(^])", joined(formula.tokens).strip()))


def are_of_two_cases(earlier: Sentence, later: Sentence) -> bool:
    """Whether they speak under different laws, or open with different cases."""
    is_under_two = len(_under(earlier) | _under(later)) > 1 or _under(earlier) != _under(later)
    return is_under_two or (bool(earlier.frame) and later.frame not in ("", earlier.frame))


def _under(sentence: Sentence) -> set[str]:
    """The laws that it speaks under, each by its formula or its first word, as in "under the null"."""
    parts = [x for x in sentence.parts if x not in ("the", "a", "an")]
    named = [b for a, b in pairwise(parts) if a == "under" and not getattr(b, "displayed", False)]
    texts = {x if isinstance(x, str) else joined(x.tokens).replace(" ", "") for x in named}
    texts |= set(sentence.frame.replace(" the ", " ").split()[1:2]) if sentence.frame.startswith("under") else set()
    is_of_assumption = bool(sentence.cites or ASSUMPTIONS.intersection(sentence.words) - {"hypothesis"})
    return set() if is_of_assumption else texts - _NO_CASE


def _is_likely(statement: Statement) -> bool:
    return statement.setting.sentence is not None and statement.setting.sentence.is_likely


def has_mean(statement: Statement) -> bool:
    return any(piece.text in EXPECTATIONS for piece in inside((*statement.left, *statement.right)))


def _frame(sentence: Sentence) -> str:
    """The opening words, if they name a case, as "under the null" and "if the step is rejected" do."""
    parts = sentence.parts[len(list(takewhile(_OPENING.__contains__, sentence.parts[:4]))) :]
    opening = list(takewhile(lambda x: x not in (",", "then", "we") and not getattr(x, "displayed", False), parts))
    words = [part for part in opening if isinstance(part, str)]
    text = " ".join(part if isinstance(part, str) else joined(part.tokens).replace(" ", "") for part in opening)
    if _OF_EVENT.match(text):
        return "" if re.search(r"\b(this|that|same) event$", text) and words[0] == "on" else text
    if not opening or opening[0] not in _CONDITIONS | _PLACES or words[:2] == ["if", "and"]:
        return ""
    if opening[0] not in ("if", "when") and not _NO_CASE.isdisjoint(words[1:]):
        return ""
    if (opening[0] in _PLACES and (len(words) < len(opening) or len(words) > 5)) or parts[1:2] == ["we"]:
        return ""
    return text


def _turns(sentence: Sentence) -> bool:
    """Whether it leaves the case that was supposed before it."""
    words = sentence.words
    other = "case" in words and not {"this", "that", "which"} & set(words[: words.index("case")][-1:])
    withdrawn = not (WITHDRAWING.isdisjoint(words) or ASSUMPTIONS.isdisjoint(words))
    is_headed = any(
        isinstance(x, Formula) and _ARROW.fullmatch(joined(x.tokens).strip("() ")) for x in sentence.parts[:2]
    )
    return other or withdrawn or is_headed or not TURNS.isdisjoint(words) or bool(_OTHER_WAY.search(" ".join(words)))


def _is_in_other_part(case: Statement, sentence: Sentence) -> bool:
    """Whether it was supposed under a heading in the run of the text, and the sentence stands under the next."""
    own = case.setting.sentence
    is_local = case.is_special if sentence.block.is_text else case.cue in _SUPPOSING and sentence.block.kind == "proof"
    return own is not None and 0 < own.part < sentence.part and is_local


def _are_rivals(old: Statement, new: Statement) -> bool:
    """As "suppose a = 0" and a later "suppose a > 0" are."""
    is_later = old.setting.sentence is not new.setting.sentence and {old.cue, new.cue} <= set(_SUPPOSING)
    ways = {_WAYS.get(each.sign.text) for each in (old, new)}
    is_alike = (spell(old.left), spell(old.right)) == (spell(new.left), spell(new.right))
    return is_later and is_alike and len(ways - {None}) == 2
