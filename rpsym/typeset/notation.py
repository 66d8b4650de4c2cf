"""The choices in which authors differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notation:
    """Each sign is LaTeX for math mode."""

    transpose: str = r"\top"
    trace: str = r"\operatorname{tr}"
    expectation: str = r"\mathbb{E}"
    bold_matrices: bool = False
    bold_vectors: bool = False
