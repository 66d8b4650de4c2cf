import re

from typeset.random_terms import terms
from typeset.texlive import compile_log, host, needs_tex

from rpsym import latex, matrix, scalars
from rpsym.typeset.lines import Row, align, span
from rpsym.typeset.metrics import width
from rpsym.typeset.printer import Printer

a, b, c, d = scalars("a b c d")


def lines(term, room):
    return [row.right for row in align("y", [("=", Printer(room=room - 4).display(term))], room)]


def test_a_short_chain_is_aligned_at_its_signs():
    assert align("y", [("=", "a"), ("<", "b")], 30) == [Row("y", "= a", 0), Row("", "< b", 1)]


def test_a_long_start_has_a_row_of_its_own():
    start = latex(a * b * c * d * a * b * c * d * a * b * c * d)
    assert [row.right for row in align(start, [("=", latex(a * b * c * d * a * b))], 8)] == [
        start,
        r"\quad = a b c d a b",
    ]


def test_breaks_go_before_the_outermost_operators():
    assert lines(a * (b + c + d) - d * (a + b + c), 11) == ["= a (b + c + d)", r"\quad - d (a + b + c)"]


def test_a_broken_product_shows_its_sign():
    A = matrix("A", 2, 2)
    assert lines((A + A.T + A) @ (A - A.T - A), 12)[1].startswith(r"\quad \times (A - ")


def test_a_fraction_wider_than_the_column_becomes_a_quotient_that_can_break():
    long = sum((a * b * c * d for _ in range(6)), a)
    assert r"\frac" in lines(long / (long + b), 40)[0]
    assert span(align("y", [("=", Printer(room=11).display(long / (long + b)))], 15)) <= 15


@needs_tex
def test_estimated_widths_agree_with_tex(tmp_path):
    formulas = [latex(term) for term in terms(400, 6)]
    boxes = "\n".join(rf"\setbox0\hbox{{$\displaystyle {formula}$}}\typeout{{W \the\wd0}}" for formula in formulas)
    points = re.findall(r"^W ([\d.]+)pt", compile_log(host(boxes), tmp_path, passes=1), re.MULTILINE)
    long = [(f, float(size) / 10) for f, size in zip(formulas, points, strict=True) if float(size) > 80]
    assert len(long) > 100
    for formula, ems in long:
        assert 0.98 * ems <= width(formula) <= 1.1 * ems, formula
