"""Scripts and papers of any length in which each link has a hypothesis of its own."""


def assuming_script(links: int, shared: bool = False) -> str:
    """With `shared`, every hypothesis and every step also has one symbol that all have."""
    lines = ["from rpsym import *", 'c = scalars("c")', 'proof = Derivation("Many hypotheses")']
    bound = "c" if shared else "1"
    for k in range(1, links + 1):
        lines += [
            f'a, b = scalars("a{k} b{k}")',
            f"proof.assume(a >= b**2 + {bound})",
            f"proof.claim(a + {k} >= 2 * b + {bound})",
        ]
    return "\n".join(lines)


def assuming_paper(links: int) -> str:
    """Comments declare the symbols and make the hypotheses."""
    lines = []
    for a, b in map(_names, range(1, links + 1)):
        lines += [
            rf"% rpsym let {a}, {b} \in \mathbb{{R}}",
            rf"% rpsym assume {a} \ge {b}^2 + 1",
            rf"\[ {a} \ge 2 {b} \]",
        ]
    return _document(lines)


def supposing_paper(links: int) -> str:
    """Sentences declare the symbols and make the hypotheses."""
    lines = []
    for a, b in map(_names, range(1, links + 1)):
        lines += [rf"Let ${a}, {b} \in \mathbb{{R}}$. Suppose ${a} \ge {b}^2 + 1$. Then", rf"\[ {a} \ge 2 {b}. \]", ""]
    return _document(lines)


def _names(number: int) -> tuple[str, str]:
    """Upright words, since a subscript would make all of them entries of one name."""
    word = "".join("bcdfghjklm"[int(digit)] for digit in f"{number:03}")
    return rf"\mathrm{{a{word}}}", rf"\mathrm{{b{word}}}"


def _document(lines: list[str]) -> str:
    return "\n".join([r"\documentclass{article}", r"\begin{document}", *lines, r"\end{document}"])
