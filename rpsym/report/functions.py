"""The declaration of functions, sequences and random variables, in words."""

from rpsym.terms import nodes as n
from rpsym.terms.functions import Function
from rpsym.terms.ranges import counter
from rpsym.typeset.boxes import unmarked
from rpsym.typeset.printer import Printer
from rpsym.typeset.words import listed


def clause(printer: Printer, group: list[Function], of_values: str) -> str:
    """What follows "let", for some that are declared alike. `of_values` is what their flags say of each value."""
    f, several = group[0], len(group) > 1

    def shown(node: n.Node) -> str:
        return unmarked(printer.inline(node))

    def space(shape: n.Shape) -> str:
        return printer.space(n.Symbol("x", shape, f.member.flags))

    if f.kind == "function":
        name = ", ".join(map(shown, group))
        names = (
            name
            if f.over is None
            else ", ".join(rf"{{{shown(g)}}}_1, \dots, {{{shown(g)}}}_{{{shown(n.as_term(f.over))}}}" for g in group)
        )
        domain = r" \times ".join(map(space, f.takes))
        head = rf"${names} \colon {domain} \to {space(f.dims)}$"
        said = [*["differentiable"] * (f.is_differentiable and f.smooth is None), *["convex"] * ("convex" in f.flags)]
        for constant, word in (
            (f.smooth, "smooth"),
            (f.strongly_convex, "strongly convex"),
            (f.lipschitz, "Lipschitz"),
        ):
            if constant is not None:
                plain = isinstance(constant, n.Symbol | n.Defined | n.Number)
                said.append(f"${shown(constant)}$-{word}" if plain else f"{word} with constant ${shown(constant)}$")
        return f"{head} be {listed(said) or ('any functions' if several or f.over is not None else 'any function')}"
    names = listed([f"$({shown(g[counter()])})$" if f.kind == "sequence" else f"${shown(g)}$" for g in group])
    noun = f"{'random ' * f.is_random}{f.kind}"
    head = f"{names} be {f'{noun}s' if several else f'a {noun}'} in ${space(f.dims)}$"
    if f.dims == n.SCALAR and "nonnegative" in f.flags:
        return f"{head} with {'positive' if 'positive' in f.flags else 'nonnegative'} values"
    return f"{head}, and let each value {of_values}" if of_values and f.dims != n.SCALAR else head
