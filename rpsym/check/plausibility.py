"""What the derivation around a false step, and the mended formula itself, say about an edit that mends the step."""

from rpsym.check.corrections import Correction
from rpsym.check.other_steps import Outcomes
from rpsym.check.places import places
from rpsym.check.recollections import Recollections
from rpsym.records.document import Step
from rpsym.terms import nodes as n
from rpsym.terms.likeness import likeness, signed
from rpsym.terms.traversal import walk

# What is added, on the scale of `corrections`, for a change to a part that seems right, for an oddity that is left in
# or put in, for sides that come out alike, and for a defined name that the step did not have.
_SETTLED = 0.8
_ODD = 0.8
_ALIKE = 0.6
_FOREIGN = 0.2


class Plausibility:
    def __init__(self, step: Step, relation: n.Relation, outcomes: Outcomes) -> None:
        before = outcomes.earlier(step)
        is_continued = step.chain is not None and bool(before) and before[-1].chain == step.chain
        # A line that is wrong in a chain breaks the links on both sides of it.
        self._doubts_the_start = is_continued and outcomes.seems_false(before[-1])
        self.recollections = Recollections(step, before[:-1] if self._doubts_the_start else before)
        self._relation = relation
        self._letters = {place.term for place in places(relation)}
        self._oddities = _oddities(relation)

    def surcharge(self, edit: Correction) -> float | None:
        """None if the edit only copies one side to the other."""
        mended = edit.relation
        is_alike = isinstance(mended, n.Compare) and likeness(mended.lhs) == likeness(mended.rhs)
        if is_alike and edit.place.parent is self._relation and edit.action.startswith("replace"):
            return None
        is_odd = _oddities(mended) >= max(self._oddities, 1)
        is_foreign = not self._letters.issuperset(x.term for x in places(mended) if isinstance(x.term, n.Defined))
        return _FOREIGN * is_foreign + _ALIKE * is_alike + _ODD * is_odd + _SETTLED * self._settledness(edit, mended)

    def _settledness(self, edit: Correction, mended: n.Relation) -> float:
        """How much reason there is to think that what the edit changes is right as it stands, from 0 to 1."""
        place = edit.place
        if self._doubts_the_start and place.side == "right":
            return 1
        recalled = self.recollections
        if place.side == "left" and recalled.is_side(mended.children[0]) > recalled.is_side(self._relation.children[0]):
            return 0
        parts = [x.term for x in place.outward() if isinstance(x.term, n.Term)]
        # A part that is only transposed, inverted or multiplied stays as it was written.
        is_kept = edit.new is not None and place.term in edit.new.children and not isinstance(edit.new, n.Add)
        if isinstance(place.term, n.Neg) and place.term.arg == edit.new:
            return max(map(recalled.familiarity, parts[1:]), default=0)
        return max(map(recalled.familiarity, parts[is_kept:] or parts))

    def evens_out(self, edit: Correction) -> bool:
        """Whether it inverts the whole inside of a mean, where only the other side has an inverse."""
        if not (_is_inverse(edit.new) and isinstance(edit.place.parent, n.Expect)):
            return False
        sides = [any(map(_is_inverse, walk(side))) for side in self._relation.children]
        return sides == [edit.place.side == "right", edit.place.side == "left"]


def _is_inverse(part: object) -> bool:
    return isinstance(part, n.Apply) and part.function == "inv"


def _oddities(relation: n.Relation) -> int:
    """How often it has what no one means to write, such as the mean of a constant or the norm of a negative."""

    def is_odd(term: n.Term) -> bool:
        match term:
            case n.Expect() | n.Variance() | n.Grad() | n.Sum():
                return term.body.free_set.isdisjoint(term.bound)
            case n.Apply("norm" | "abs", arg):
                return signed(arg.terms[0] if isinstance(arg, n.Add) else arg)[0]
        return False

    return sum(is_odd(place.term) for place in places(relation))
