"""What is in force at one link: the statements that reach it and have not been retired."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from operator import attrgetter

from rpsym.cache.questions import Watched, question
from rpsym.paper.facts.cases import is_only_likely, opposes
from rpsym.paper.facts.conventions import OTHER, Convention
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.regularity import QUALITIES
from rpsym.paper.facts.statement import CASES, CHECKED, FOREVER, SUPPOSED, Setting, Statement, letters_of
from rpsym.paper.facts.words import NOUNS
from rpsym.paper.structure.outline import Block, Sentence
from rpsym.paper.syntax.pieces import inside, spell

_MOST = 60  # statements for one letter
_UNSUPPOSED = (*CHECKED, "mention")
_PLENTIFUL = (*_UNSUPPOSED, "aside")  # Only these are left out beyond `_MOST`.
_NUMBER, _HEAD, _RENEWS = map(attrgetter, ("number", "head", "renews"))
_NAMING = ("where", "define", "defined", "defining", "denote", "denotes", "let")
_AHEAD = 80  # A "where" may come so many statements after its link.


@question
def scope_of(
    facts: Facts, link: Statement, later: Sequence[Statement] = (), meanings: Mapping[Convention, int] | None = None
) -> Scope:
    """For a check, which has only stand-ins for the parts of the paper."""
    return Scope(facts, link, later, meanings)


class Scope(Watched):
    """`later` are the links of the proof of the link's own theorem, if it may use them.

    `meanings` are those to try of the notation whose meaning the paper does not give.
    """

    CHANGING = ("met", "meaning", "has_guessed")

    def __init__(
        self,
        facts: Facts,
        link: Statement,
        later: Sequence[Statement] = (),
        meanings: Mapping[Convention, int] | None = None,
    ) -> None:
        self.meanings = meanings or {}
        # Each use of notation with several meanings, its formula, and its meaning if the paper gives that.
        self.met: list[tuple[Convention, Setting, int | None]] = []
        self._later = later
        self._is_wide = False
        self.facts = facts
        self.link = link
        self._at = link.start
        self._outward = list(link.setting.block.outward())
        # The theorems that the link helps to prove. Their hypotheses hold, and their claims may not be used.
        self.theorems = [block.proves for block in self._outward if block.proves][:1]
        self._sorted: dict[frozenset[str], tuple[Statement, ...]] = {}
        self._about: dict[str, list[Statement]] = {}
        self._renewing: dict[str, list[Statement]] = {}
        self._passing: dict[tuple[str, object], list[Statement]] = {}
        self._holds: dict[Statement, bool] = {}

    def widened(self) -> Scope:
        """The same, but what any assumption or earlier text says of a function's regularity is in force too."""
        wide = copy(self)
        wide._is_wide, wide._sorted, wide._about, wide._renewing, wide._passing = True, {}, {}, {}, {}
        wide._holds = {
            each: holds for each, holds in self._holds.items() if each.role in _UNSUPPOSED and not each.quality
        }
        return wide

    def meaning(self, convention: Convention, setting: Setting) -> int:
        """The number of the meaning to read in this formula, or OTHER."""
        said = self.facts.conventions.get(convention, set())
        if OTHER in said:
            return OTHER
        given = min(said) if len(said) == 1 else None
        self.met.append((convention, setting, given))
        return self.meanings.get(convention, 0) if given is None else given

    def has_guessed(self, since: int = 0) -> bool:
        """Whether something was read in a way that no proof may take for granted."""
        return any(given is None and not convention.is_usual for convention, _, given in self.met[since:])

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The link's own sentence, and those before and after it in its block."""
        own = self.link.setting.sentence
        near = [self.facts.sentences.get(own.number + step) for step in (0, -1, 1)] if own else []
        return [each for each in near if each and own and each.block is own.block]

    @cached_property
    def _cited(self) -> set[object]:
        """What the link's own sentences, its proof and its theorem refer to, save what they set out to prove."""
        blocks = [block for block in (*self._outward, *self.theorems) if not block.is_text]
        labels = {
            label for cites in (*(s.cites for s in self.sentences), *(b.cites for b in blocks)) for label in cites
        }
        labels -= {label for block in self._outward for label in block.aims}
        return {self.facts.labels[label] for label in labels if label in self.facts.labels}

    def is_cited(self, statement: Statement) -> bool:
        setting = statement.setting
        is_stated = not setting.block.is_text and setting.block.kind != "proof"
        return setting in self._cited or (setting.block in self._cited and is_stated)

    def is_local(self, statement: Statement) -> bool:
        """Whether it stands in the link's own section, or in the theorem that the link helps to prove."""
        home = statement.setting.block
        return _chapter(home) in self._outward or home in self.theorems

    def precedes(self, claim: Statement) -> bool:
        return claim.rank < self.link.rank or claim in self._later

    def follows(self, statement: Statement, within: int) -> bool:
        """Whether the link comes after it, with fewer statements than that from one to the other."""
        return 0 < self.link.number - statement.number < within

    def reaches(self, statement: Statement) -> bool:
        link, setting, home = self.link, statement.setting, statement.setting.block
        if statement is link or (statement.role in CHECKED and not self.precedes(statement)):
            return False
        if statement.links is not None:
            return link in statement.links
        if statement.start > self._at or (setting.at == link.setting.at and self._comes_later(statement)):
            return False
        if setting.commented and setting.sentence is None and statement.number > link.number:
            return False
        if self.is_foreign(statement):
            return False
        if statement.is_case and setting.sentence and setting.sentence.item:
            own = link.setting.sentence
            if home.kind != "assumption" and not (own and own.item == setting.sentence.item):
                return False
        if home in self.theorems and home not in self._outward:
            if statement.role == "condition":
                return self._is_sole(statement)
            return statement.role not in CHECKED and statement.stop == FOREVER
        if self._at > statement.stop:
            return False
        if self._is_wide and statement.quality in QUALITIES and (home.is_text or home.kind == "assumption"):
            return statement.role == "hypothesis"
        if home in self._outward or (setting.commented and (home.is_text or statement.role == "definition")):
            return True
        if self.is_cited(statement):
            supposed = statement.role in SUPPOSED and home.kind not in ("assumption", "definition")
            return not supposed and home not in self.theorems
        if statement.role in CHECKED:
            return home.is_text and _chapter(home) in self._outward
        if home.kind in ("definition", "algorithm"):
            return statement.role in ("definition", "declaration")
        local = statement.role in (*SUPPOSED, "definition") and not statement.standing
        is_special = statement.cue in ("suppose", "assume") and statement.is_special
        within = home if is_special or "subsection" in setting.prose else _chapter(home)
        return home.is_text and (not local or any(within in x.outward() for x in (link.setting.block, *self.theorems)))

    def is_foreign(self, statement: Statement) -> bool:
        """Whether it belongs to another case than the link's sentence names, or sets up an experiment elsewhere.

        What holds with high probability says nothing of a mean.
        """
        setting, own = statement.setting, self.link.setting.sentence
        is_value = statement.role == "definition" and statement.sign.text == "="
        if setting.sentence is None or not (is_value or statement.role in (*CHECKED, "hypothesis")):
            return False
        sets_up = (
            setting.block.is_trial and setting.block.is_text and not (setting.displayed or statement.cue in _NAMING)
        )
        if sets_up and not any(x.is_trial for x in self._outward) and not self.is_cited(statement):
            return True
        if is_only_likely(statement, self.link):
            return True
        frame = setting.sentence.frame
        if not (frame and own and own.frame) or frame == own.frame or (is_value and statement.cue in _NAMING):
            return False
        is_beside = self.link.setting.block is setting.block or setting.block.is_text == self.link.setting.block.is_text
        return is_beside and setting.block.kind in ("paper", "section", "proof") and not self.is_cited(statement)

    def _comes_later(self, statement: Statement) -> bool:
        """A definition further down the same display counts, but a hypothesis there does not."""
        return statement.number > self.link.number and statement.role in SUPPOSED and statement.setting.displayed

    def _is_sole(self, condition: Statement) -> bool:
        """Whether a theorem has only this one case, so that its whole proof may take the condition."""
        home, own = condition.setting.block, condition.setting.sentence
        near = self.facts.around(condition, _AHEAD)
        others = [
            each for each in near if each.setting.block is home and each.role == "condition" and each.cue != "for"
        ]
        cues = [word for word in (own.words if own else []) if word in ("if", "when", "otherwise", "only", "equality")]
        same = all(each.setting.sentence is own for each in others) and len(cues) <= 1
        claims = (each.setting.sentence for each in near if each.setting.block is home and each.role in CHECKED)
        same &= all(each is own or (each is not None and each.words[:1] == ["then"]) for each in claims)
        return condition.links is None and (
            same or (condition.cue in ("for", "any", "all", "every") and condition.sign.text != "=")
        )

    def about(self, letters: Iterable[str]) -> tuple[Statement, ...]:
        """The statements in force that use any of the letters, the latest first."""
        key = frozenset(letters)
        if key not in self._sorted:
            found = {each for letter in key for each in self._of(letter)}
            found |= {each for each in self._later if not each.letters.isdisjoint(key)}
            latest = sorted(found, key=_NUMBER, reverse=True)
            self._sorted[key] = tuple(sorted(latest, key=self._intervenes) if self.theorems else latest)
        return self._sorted[key]

    def descriptions(self, letter: str) -> list[Statement]:
        """Of those about a letter, the ones that give a set or a property."""
        return self._some(letter, _describes)

    def headed(self, letter: str) -> list[Statement]:
        """Of those about a letter, the ones whose left side names it."""
        return [each for each in self._some(letter, _HEAD) if each.head and each.head.name.text == letter]

    def renewing(self, letter: str) -> list[Statement]:
        """Of those about a letter, the ones that give some name a new meaning."""
        return self._some(letter, _RENEWS)

    def _some(self, letter: str, test: Callable[[Statement], object]) -> list[Statement]:
        """Those about a letter that pass the test. Few do, so it is seldom asked of the others whether they hold."""
        if (letter, test) not in self._passing:
            statements, places = self.facts.by_letter.get(letter, []), self.facts.places(letter, test)
            end = bisect_right(statements, self.link.number + _AHEAD, key=_NUMBER)
            held = [at for at in reversed(places) if at < end and self.holds(statements[at])]
            if self._later or any(end - at > _MOST and statements[at].role in _PLENTIFUL for at in held):
                found = list(filter(test, self.about([letter])))
            else:
                found = [statements[at] for at in held]
                found = sorted(found, key=self._intervenes) if self.theorems else found
            self._passing[letter, test] = found
        return list(self._passing[letter, test])

    def _intervenes(self, statement: Statement) -> bool:
        """Whether it stands between a theorem and its proof in an appendix, and so is about something else."""
        if not (self.theorems and 0 < self.theorems[0].first < statement.number - _AHEAD // 4):
            return False
        home = statement.setting.block
        return not (_chapter(home) in self._outward or home in self.theorems or self.is_cited(statement))

    def _of(self, letter: str) -> list[Statement]:
        if letter not in self._about:
            found: list[Statement] = []
            for statement in self.earlier(letter):
                wanted = len(found) < _MOST or statement.role not in _PLENTIFUL or self.is_cited(statement)
                if wanted and self.holds(statement):
                    found.append(statement)
            self._about[letter] = found
        return self._about[letter]

    def earlier(self, letter: str) -> Iterator[Statement]:
        """All statements with the letter, in force or not, back from a little after the link."""
        statements = self.facts.by_letter.get(letter, [])
        end = bisect_right(statements, self.link.number + _AHEAD, key=_NUMBER)
        return reversed(statements[:end])

    def holds(self, statement: Statement) -> bool:
        if (found := self._holds.get(statement)) is None:
            found = self._holds[statement] = self.reaches(statement) and not self._is_retired(statement)
        return found

    def _is_retired(self, statement: Statement) -> bool:
        """A new meaning of a name retires its definition and the hypotheses about it."""
        if statement.role in _UNSUPPOSED or statement.links is not None:
            return False
        setting, declared = statement.setting, self.link.setting.declared
        keys = statement.subjects
        keys = [*keys, keys[0] + "("] if statement.quality in QUALITIES else keys
        if declared.since and any(declared.since.get(key.rstrip("("), -1) > statement.number for key in keys):
            return True
        if setting.commented and statement.role != "definition":
            return False
        if self._differs_from_theorem(statement):
            return True
        for later in (each for key in keys for each in self._renewals(key) if each.number > statement.number):
            apart = later.setting.sentence is not setting.sentence or later.role == statement.role == "definition"
            if apart and self._overrules(later, statement):
                return True
        return statement.role in SUPPOSED and statement.cue in CASES and self._has_new_case(statement, keys)

    def _differs_from_theorem(self, statement: Statement) -> bool:
        """Whether it is a value for a name that comes between a proof and its theorem, which has one of its own."""
        home, head = statement.setting.block, statement.head
        if not (head and self.theorems and 0 < self.theorems[0].first < statement.number) or self.is_local(statement):
            return False
        own = (x for x in self.facts.by_letter.get(head.name.text, ()) if x.setting.block is self.theorems[0])
        return home.is_text and any(x.head and x.head.key == head.key for x in own)

    def _renewals(self, key: str) -> list[Statement]:
        if key not in self._renewing:
            self._renewing[key] = list(filter(self.reaches, self.facts.renewals.get(key, ())))
        return self._renewing[key]

    def _overrules(self, later: Statement, statement: Statement) -> bool:
        if self._intervenes(later) and not self._intervenes(statement):
            return False
        # To cite an assumption brings it back, whatever other sections have made of its letters.
        is_assumed = statement.setting.block.kind == "assumption" and statement.sign.text != "="
        if is_assumed and self.is_cited(statement) and not self.is_local(later):
            return False
        if statement.setting.commented and statement.setting.sentence is None:
            return later.role == "definition" and (later.setting.displayed or later.setting.commented)
        if later.role == "definition" and statement.role != "definition":
            # A value for a name leaves its shape, and what the theorem asks of it.
            redefined = statement.quality in QUALITIES and bool(later.head and later.head.parameters)
            return redefined or (statement.role in SUPPOSED and statement.sign.text == "=")
        if later.role == "mention" and later.setting.sentence and later.setting.sentence.words[:1] == ["here"]:
            return _chapter(later.setting.block) is not _chapter(statement.setting.block)
        rival = later.setting.block.kind == "algorithm" and later.setting.block not in self._outward
        return not (rival and self.is_cited(statement) and not self.is_cited(later))

    def _has_new_case(self, statement: Statement, keys: list[str]) -> bool:
        """ "Suppose that x < 0" ends an earlier "suppose that x > 0" of the same block."""
        for letter in statement.letters:
            for later in self.earlier(letter):
                if later.number <= statement.number:
                    break
                own = (
                    later.setting.block is statement.setting.block
                    and later.setting.sentence is not statement.setting.sentence
                )
                own &= later.start <= self._at
                if own and later.cue in (*CASES, "let") and later.role in SUPPOSED and opposes(later, statement):
                    return True
                is_case = own and later.cue in CASES and letter in "".join(keys)
                if is_case and (spell(later.left) in keys or (later.right and spell(later.right) in keys)):
                    return True
        return False

    def restatements(self, definition: Statement) -> Iterator[Statement]:
        """The later equations for a defined name, outside proofs. One that does not follow may be a new definition."""
        if definition.role != "definition" or definition.head is None or definition.setting.commented:
            return
        for later in self.about([definition.head.name.text]):
            same = later.head is not None and later.head.key == definition.head.key and later.role in CHECKED
            apart = later.setting.block.kind != "proof" and later.setting is not self.link.setting
            if (
                same
                and apart
                and later.number > definition.number
                and later not in self._later
                and letters_of(later.right)
            ):
                yield later

    def allows(self, fact: Statement) -> bool:
        """Whether a statement was made under nothing that has ended since. A hypothesis is under its own conditions."""
        mine = {each.typed for each in self.about(fact.letters)}
        defined = {each.head.key for each in self.about(fact.letters) if each.head and each.role == "definition"}
        names = {piece.text for piece in inside((*fact.left, *fact.right)) if piece.kind == "name"}
        near = self.facts.around(fact, _AHEAD // 4)
        beside = [
            each
            for each in near
            if each.role == "condition" and each.setting.sentence is fact.setting.sentence and each.letters & names
        ]
        beside = [
            each
            for each in beside
            if each is not fact
            and not (fact.role == "definition" and fact.cue == "where" and letters_of(fact.right))
            and (each.links is None or fact in each.links)
            and not (fact.setting.displayed and each.links is None and not each.start <= fact.setting.at <= each.stop)
        ]
        mine |= {each.typed for each in self.about(names)} if beside else set()
        for needed in (*beside, *Scope(self.facts, fact).about(fact.letters)):
            if needed.role not in (*SUPPOSED, "definition") or needed.quality in (*NOUNS.values(), "size"):
                continue
            own = needed.role == "condition" and needed.setting.sentence is fact.setting.sentence
            named = needed.head is None or needed.role != "definition" or spell((needed.head.name,)) in fact.typed
            if needed.role == "definition" and needed.head and self.is_cited(fact):
                named &= needed.head.key in defined
            if (own or fact.role in CHECKED) and named and not (_is_usual(needed) or needed.typed in mine):
                return False
        return True


def _describes(statement: Statement) -> bool:
    return bool(statement.quality or statement.role == "declaration") and statement.role != "aside"


def _is_usual(condition: Statement) -> bool:
    """Such as t >= 1, 1 <= i <= n and "let c > 0", which go without saying wherever the letters are used."""
    is_index = condition.setting.notation.is_index
    if condition.sign.text not in ("<", ">", r"\le", r"\ge"):
        return False
    first = condition.before[0] if condition.before else condition
    counted = any(len(side) == 1 and is_index(side[0].text) for side in (condition.left, condition.right))
    from_number = (
        first.left[0].kind == "number"
        if first.sign.text in ("<", r"\le") and first.left
        else not letters_of(first.right)
    )
    signed = spell(condition.right) == "0" and condition.sign.text == ">" and condition.cue not in CASES[:-1]
    return (counted and from_number) or signed


def _chapter(block: Block) -> Block:
    """The section that a subsection is part of."""
    while block.parent and block.name in (r"\subsection", r"\subsubsection"):
        block = block.parent
    return block
