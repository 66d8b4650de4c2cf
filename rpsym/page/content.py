"""What the templates are filled with. Every string in it is text, which they escape."""

from dataclasses import dataclass, field
from typing import ClassVar

from rpsym.page.marks import Mark


@dataclass(frozen=True)
class Sign:
    """A relation sign, with the number and the mark of its step. A further step of the same sign has no `latex`."""

    kind: ClassVar[str] = "sign"
    latex: str
    number: int
    mark: Mark


@dataclass(frozen=True)
class Unchecked:
    """A relation sign that is no step, with its role."""

    kind: ClassVar[str] = "unchecked"
    latex: str
    role: str


@dataclass(frozen=True)
class Changed:
    kind: ClassVar[str] = "changed"
    latex: str


Piece = str | Sign | Unchecked | Changed


@dataclass(frozen=True)
class Math:
    """Its pieces, joined, are LaTeX that KaTeX knows."""

    kind: ClassVar[str] = "math"
    pieces: tuple[Piece, ...]
    displayed: bool = False


@dataclass(frozen=True)
class Text:
    """`style` is a class of page.css. `target` is the id of an element that the text leads to."""

    kind: ClassVar[str] = "text"
    text: str
    style: str = ""
    target: str = ""


Part = Text | Math


@dataclass
class Block:
    """A heading, a paragraph, an item of a list or a display. See `paper.structure.printed.Block`."""

    kind: str
    parts: list[Part]
    id: str = ""
    frame: str = ""
    level: int = 0
    opens: bool = False
    labels: list[str] = field(default_factory=list)

    @property
    def signs(self) -> list[Sign]:
        pieces = (piece for part in self.parts if isinstance(part, Math) for piece in part.pieces)
        return [piece for piece in pieces if isinstance(piece, Sign)]
