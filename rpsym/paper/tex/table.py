"""The macros in force, and which definitions are allowed to change them."""

from dataclasses import replace
from typing import NamedTuple

from rpsym.paper.tex import vocabulary
from rpsym.paper.tex.macros import DEFINERS, Macro, unreadable
from rpsym.paper.tex.sources import Sources
from rpsym.paper.tex.tokens import Token

# Styles redefine these for the sake of layout, in ways that only TeX can follow. Their meaning stays.
_FIXED = frozenset(
    (
        *(r"\[", r"\]", r"\(", r"\)", "\\\\", r"\begin", r"\end", r"\par", r"\label", r"\tag", r"\left", r"\right"),
        *(r"\frac", r"\sqrt", r"\text", r"\mbox", r"\let", r"\else", r"\fi", r"\title", r"\relax", r"\,", r"\quad"),
        *(r"\footnote", r"\nonumber", r"\small", r"\normalsize", r"\footnotesize", r"\scriptsize", r"\tiny"),
        *DEFINERS,
        *(r"\input", r"\include", r"\usepackage"),
        *(r"\section", r"\subsection", r"\subsubsection", r"\chapter", r"\paragraph", r"\item", r"\caption"),
        *(r"\newtheorem", r"\intertext", r"\maketitle", r"\sfrac", r"\nicefrac"),
        *vocabulary.REFERENCES,
        *vocabulary.FONT_SWITCHES,
        *(
            rf"\{end}{{{name}}}"
            for name in (*vocabulary.DISPLAYS, "document", "array", "split", "proof", "algorithm", "figure", "table")
            for end in ("begin", "end")
        ),
    )
)


class Inclusion(NamedTuple):
    """The command that inputs a file, and the name that it gives."""

    place: Token
    typed: str


class Table:
    """What the files of one paper have defined so far."""

    def __init__(self, sources: Sources) -> None:
        self.macros: dict[str, Macro] = {}
        self.sources = sources
        self.included: dict[str, Inclusion] = {}
        # The options of each style or class that is loaded, and those that all styles get from the class.
        self.loaded: dict[str, list[str]] = {}
        self.class_options: list[str] = []
        # The environments that hold code or comments, and so no formulas.
        self.verbatim: set[str] = set()
        self.work = 0


class Groups:
    """Makes the definitions of one file, and undoes them as its groups end.

    A first definition of a new name outlives its group, since the group may be the argument of some hook.
    """

    def __init__(self, macros: dict[str, Macro], in_style: bool) -> None:
        self._macros = macros
        self._in_style = in_style
        self._shadowed: list[dict[str, Macro | None]] = []

    def enter(self) -> None:
        self._shadowed.append({})

    def leave(self) -> None:
        for name, macro in self._shadowed.pop().items() if self._shadowed else ():
            if macro is None:
                self._macros.pop(name, None)
            else:
                self._macros[name] = macro

    def define(self, name: str, macro: Macro, lasting: bool, unsettled: bool) -> None:
        """`lasting` is TeX's \\global. `unsettled` says that the definition may be in a branch that TeX would skip."""
        built_in = name in vocabulary.KNOWN
        macro = replace(macro, of_style=self._in_style)
        if name in _FIXED or not name.startswith("\\"):
            return
        # A style that builds a known command out of TeX's internals is implementing it, not changing what it prints.
        if built_in and self._in_style and (unsettled or macro.is_internal):
            return
        before = self._macros.get(name)
        if before not in (None, macro) and unsettled:
            macro = Macro((r"\if@unknown",)) if name.startswith(r"\if") else _unsettled(name)
        if self._shadowed and not lasting and (before is not None or built_in):
            self._shadowed[-1].setdefault(name, before)
        self._macros[name] = macro


def _unsettled(name: str) -> Macro:
    cause = f"the meaning of {name} depends on a TeX conditional that rpsym cannot settle. Define it once only."
    return replace(unreadable(cause), of_style=True)  # so that it matters in formulas only
