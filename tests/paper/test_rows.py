"""Rows that start a formula, and rows that may go on with the one above."""

import pytest


@pytest.mark.parametrize(
    ("rows", "links"),
    [
        (r"2a &= b \\ &\vdots \\ 2c &= b", ["2 * a = b", "2 * c = b"]),
        (r"2a &= b \\ &\vdots", ["2 * a = b"]),
        (r"2a &\le b \\ &\vdots \\ &= c \\ &= x", ["2 * a <= b", "?", "c = x"]),
        (r"2a &= b \\ &\vdots \\ &+ c", ["?"]),
        (r"2a &= b \\ &\vdots \\ & c", ["?"]),
        (r"2a &= b \\ &\cdots", ["?"]),
        (r"2a &= b \\ c &- a \\ &= x", ["2 * a = b", "c - a = x"]),
        (r"2a &= b \\ & c - a \\ &= x", ["?", "?"]),
        (r"2a &= b \quad \mathrm{and} \quad 2c = b", ["2 * a = b", "2 * c = b"]),
    ],
)
def test_a_row_ends_the_formula_above_only_if_it_cannot_go_on_with_it(readings, rows, links):
    assert readings(rf"\begin{{align}} {rows} \end{{align}}") == links


def test_a_list_of_names_may_stand_before_an_aligned_sign(readings):
    assert readings(r"\begin{align} 2a &= b \\ c, x &\ge 0 \end{align}")[0] == "2 * a = b"
