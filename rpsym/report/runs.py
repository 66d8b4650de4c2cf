"""Which steps share a display: the links of a chain, or statements that follow each other with no words between."""

from collections.abc import Collection, Iterator, Sequence

from rpsym.records.document import Document, Prose, Step
from rpsym.records.explanation import WorkedClaim
from rpsym.terms.nodes import Compare, Defined, Node, Relation, Symbol
from rpsym.terms.traversal import walk

Run = tuple[Step, ...]


def runs(items: Sequence[Step | Prose], apart: Collection[Run] = ()) -> list[Run | Prose]:
    """The items, with the steps that share a display together. The runs in `apart` share with no other."""
    chains: list[list[Step] | Prose] = []
    for item in items:
        if isinstance(item, Step) and chains and isinstance(last := chains[-1], list) and _follows(last[-1], item):
            last.append(item)
        else:
            chains.append(item if isinstance(item, Prose) else [item])
    found: list[list[Step] | Prose] = []
    stack: list[Step] = []
    names: dict[str, Node] = {}
    for run in chains:
        if isinstance(run, Prose) or not _is_bare(run) or run[0].is_underived or tuple(run) in apart:
            found.append(run)
            stack = []
            continue
        own = [part for part in walk(*relations(run)) if isinstance(part, Symbol | Defined)]
        # A display has one set of hypotheses, and one meaning for each name.
        if stack and stack[0].hypotheses == run[0].hypotheses and all(names.setdefault(x.name, x) == x for x in own):
            stack += run
        else:
            found.append(stack := run)
            names = {part.name: part for part in own}
    return [run if isinstance(run, Prose) else tuple(run) for run in found]


def is_chain(run: Run) -> bool:
    return len(run) == 1 or _follows(*run[:2])


def relations(run: Sequence[Step]) -> list[Relation]:
    return [step.relation for step in run if step.relation is not None]


def hypotheses(run: Run) -> tuple[Relation, ...]:
    return tuple(dict.fromkeys(hypothesis for step in run for hypothesis in step.hypotheses))


def ends(chain: Run) -> Relation:
    """What a step says, or what a chain says about its two ends."""
    if chain[0].is_underived:
        return Compare("=", chain[0].lhs, Symbol("?", chain[0].lhs.shape, latex=r"{?}"))
    if len(chain) == 1:
        return relations(chain)[0]
    signs = {relation.op for relation in relations(chain) if isinstance(relation, Compare)}
    return Compare(next(sign for sign in ("<", ">", "<=", ">=", "=") if sign in signs), chain[0].lhs, chain[-1].rhs)


def formulas(document: Document) -> Iterator[Node]:
    """Every formula that the author wrote."""
    for item in document.items:
        if isinstance(item, Prose):
            yield from (part for part in item.parts if isinstance(part, Node))
        elif item.relation is not None:
            yield from (*item.hypotheses, item.relation)


def _follows(first: Step, second: Step) -> bool:
    return (
        first.chain is not None
        and (first.chain, first.hypotheses) == (second.chain, second.hypotheses)
        and isinstance(first.shown, Compare)
        and isinstance(second.shown, Compare)
        and first.rhs == second.lhs
    )


def _is_bare(run: Sequence[Step]) -> bool:
    step = run[0]
    is_plain = step.kind in ("claim", "derive") and not (step.why or step.by or isinstance(step, WorkedClaim))
    return len(run) == 1 and step.relation is not None and is_plain
