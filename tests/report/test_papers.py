"""What is shown of a paper is what its author wrote."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from typeset.texlive import needs_tex

from rpsym.command.data import check_data
from rpsym.command.mutants import plant
from rpsym.command.summary import check_lines
from rpsym.command.terminal import plain
from rpsym.links.verdicts import LinkChecker
from rpsym.page.write import write_page
from rpsym.paper.read import read_paper
from rpsym.records.document import Reach
from rpsym.records.results import DerivationResult
from rpsym.report.write import write_reports
from rpsym.typeset.printer import latex as as_latex

INDEPENDENT = r"By independence, \[ \mathbb{E}[U_1 \xi^2] = \mathbb{E}[U_1] \mathbb{E}[\xi^2] \]"


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    @cache
    def checked(text):
        Path("paper.tex").write_text(text)
        document = read_paper(Path("paper.tex"))
        steps = tuple(step for step in document.steps if not step.is_aside)
        return [DerivationResult(replace(document, items=steps), tuple(map(LinkChecker().check, steps)))]

    return checked


@pytest.fixture
def terminal(checked):
    return lambda text: plain(check_lines(checked(text), strict=False, everything=True))


@pytest.fixture
def last(checked):
    """The last step of a paper, as JSON."""
    return lambda text: check_data(checked(text), [])["derivations"][0]["steps"][-1]


@pytest.fixture
def report(checked):
    """The report of a paper, on one line."""
    return lambda text: " ".join(write_reports(checked(text), Path("reports"))[0].read_text().split())


@pytest.fixture
def page(checked):
    """The body of the page of a paper."""

    def page(text):
        write_page(checked(text), [], Path("page.html"), Reach())
        return Path("page.html").read_text().partition("<body")[2].partition("<script")[0]

    return page


@pytest.mark.parametrize(
    ("paper", "text", "latex"),
    [
        (INDEPENDENT, r"U_{1} is independent of \xi**2", r"$U_{1}$ is independent of $\xi^{2}$."),
        (
            r"\[ \lim_{\tau \to \infty} (a + e^{-\tau}) = a \]",
            r"a does not depend on \tau",
            r"$a$ does not depend on $\tau$.",
        ),
    ],
)
def test_a_condition_in_words_has_its_terms_as_mathematics_and_its_words_as_text(last, report, paper, text, latex):
    assert text in last(paper)["conditions"]
    assert latex in report(paper)


@needs_tex
def test_a_report_with_conditions_in_words_compiles(checked):
    assert write_reports(checked(INDEPENDENT), Path("reports"), pdf=True)[-1].read_bytes().startswith(b"%PDF")


def test_the_words_of_a_condition_can_wrap_on_the_page(page):
    assert re.search(r"> is independent of <", page(INDEPENDENT))


@pytest.mark.parametrize(
    ("paper", "verdict", "shown"),
    [
        (r"\[ (a + b)^2 \lesssim a^2 + b^2 \]", "proved", r"(a+b)^2 \lesssim a^2+b^2"),
        (r"\[ a^2 + b^2 \gtrsim ab \]", "proved", r"a^2+b^2 \gtrsim ab"),
        (r"\[ \log(1 + w) = O(w) \]", "conditional", r"\log(1+w) = O(w)"),
        (r"Let $n \ge 1$. \[ 1/(n + 1) = 1/n + O(1/n^2) \]", "proved", "1/(n+1) = 1/n+O(1/n^2)"),
        (r"\[ a + a + O(1/n) = 2a + O(1/n) \]", "proved", "a+a+O(1/n) = 2a+O(1/n)"),
        (r"\[ p(x) \propto x^2 + x^2 \propto 3x^2 \]", "proved", r"x^2+x^2 \propto 3x^2"),
        (r"Dropping terms independent of $x$, \[ (x + z)^2 = x^2 + 2xz \]", "proved", "(x+z)^2 = x^2+2xz"),
    ],
)
def test_a_link_up_to_a_constant_is_shown_as_typed(terminal, last, report, page, paper, verdict, shown):
    step, words = last(paper), " up to a constant" * paper.startswith("Dropping")
    assert (step["verdict"], step["statement"]) == (verdict, shown + words)
    latex = report(paper)
    assert shown + words in terminal(paper)
    assert shown in latex.replace("&", "").replace(r"\overset{\ast}{=}", "=") and words in latex
    assert not re.search(r"1000|\{x\}('|&#39;)", terminal(paper) + latex + page(paper))


def test_no_slip_is_planted_in_what_stands_in_for_a_link(checked):
    [result] = checked("% rpsym let a \\in \\mathbb{R}\n" + r"\[ 2 a^2 \lesssim a^2 \]")
    assert plant(result[0].step) == []


def test_a_long_link_as_typed_is_broken_and_runs_no_command(report):
    terms = " + ".join(rf"\frac{{a^2}}{{{k}}}" for k in range(1, 30))
    latex = report(rf"\[ {terms} + x_{{\not{{^^5cinput{{secret}}}}}} \lesssim a^2 \]")
    assert r"\lesssim" in latex and r"\\* &\qquad +\frac{a^2}" in latex and "^^" not in latex


def test_nothing_is_said_of_what_stands_in_for_a_link(last):
    unproved = last("% rpsym let a \\in \\mathbb{R}\n" + r"\[ \log(1 + e^{a^2}) \lesssim \sqrt{1 + a^6} \]")
    assert (unproved["verdict"], unproved["difference"]) == ("supported", None)
    assert last(r"\[ t(x_i) \propto x_i^2 / x_i \propto x_i \]")["conditions"] == ["x_{i} != 0"]


def test_a_bound_up_to_a_constant_is_settled_as_its_reason_says(last):
    link = r"\[ 2 g(n) \lesssim n \]"
    assert "state a fact with explicit constants" in last(link)["reason"]
    assert last("% rpsym assume g(n) \\le 3 n\n% rpsym assume n \\ge 1\n" + link)["verdict"] == "proved"


def test_a_counterexample_at_two_values_comes_with_the_relation_that_it_fails(terminal, report):
    paper = "% rpsym let x \\in \\mathbb{R}\n% rpsym define p(x) = x^2\n" + r"\[ p(x) \propto x^3 \]"
    said = terminal(paper)
    assert "tried as        p(x) * {x}'**3 = p({x}') * x**3" in said and "proved instead" not in said
    assert "At two values of its variables, it says that" in report(paper)


@pytest.mark.parametrize(
    "event",
    [
        r"A \cup B \cup C",
        r"(A \cup B)^c",
        r"A \cup B^c",
        r"A \setminus (B \setminus C)",
        r"(A \cap B) \cup C",
        r"\{X> t\} \cup \{Y> t\}",
        r"\bigcup_{i=1}^{n} (E_{i} \cup A)",
        r"(\bigcup_{i=1}^{n} E_{i}) \cup A",
    ],
)
def test_an_event_has_the_brackets_that_it_needs_and_no_shape(checked, last, report, event):
    paper = rf"\[ \mathbb{{P}}({event}) \le 1 \]"
    step, latex = last(paper), report(paper)
    assert step["statement"] == rf"\mathbb{{P}}({event}) <= 1"
    assert not any("matrix" in each["reading"] for each in step["symbols"])
    assert as_latex(checked(paper)[0][0].step.relation) == rf"\mathbb{{P}}({event}) \le 1"
    assert "m_{" not in latex and r"\times" not in latex
    assert ("be events" in latex) == ("B" in event)


def test_a_comment_to_add_is_printed_as_it_is_to_be_typed(report):
    latex = report(r"\[ f(\theta) + 1 \le \theta^2 \]")
    assert r"\texttt{\char37{} rpsym assume f(\allowbreak\char92{}theta)" in latex


@pytest.mark.parametrize(
    ("link", "text", "latex"),
    [
        (r"\log(h(u^2) v) = \log h(u^2) + \log v", "h(u**2) > 0", r"$h(u^{2}) > 0$"),
        (
            r"\int p_\theta(z) \nabla_\theta \log p_\theta(z) dz = \int \nabla_\theta p_\theta(z) dz",
            r"p_{\theta}(z) > 0",
            r"$p_{\theta}(z) > 0$",
        ),
        (
            r"\int_A 2 f(x) dP(x) = 2 \int_A f(x) dP(x)",
            r"exists(\int_A[f(x) dP(x)])",
            r"$\int_A f(x)\,dP(x) \text{ exists}$",
        ),
        (r"\int (f + g) = \int f + \int g", r"exists(\int[f])", r"$\int f \text{ exists}$"),
        (r"\log \frac{1}{N} \sum_{i=1}^N w_i \ge \frac{1}{N} \sum_{i=1}^N \log w_i", "w_{i} > 0", "$w_{i} > 0$"),
        (
            r"\sum_{t=1}^\infty 2^{-t} r_t = \sum_{t=0}^\infty 2^{-t-1} r_{t+1}",
            "exists(Sum(2**(-t) * r_{t}, (t, 1, oo)))",
            r"2^{-t} r_{t} \text{ exists}",
        ),
    ],
)
def test_a_condition_is_in_the_notation_of_the_paper(last, report, link, text, latex):
    assert text in last(rf"\[ {link} \]")["conditions"]
    assert latex in report(rf"\[ {link} \]")


def test_a_reading_keeps_the_parts_of_an_opaque_term_apart(last):
    paper = r"\[ g(w^{1:k}) + \sum_{b=1}^B q(z_{\prec b}) \le 1 \]"
    assert last(paper)["statement"] == r"g(w**(1:k)) + \sum_{b=1}^{B}[q(z_{\prec b})] <= 1"


def test_a_link_with_opaque_terms_is_printed_as_typed(terminal, report):
    paper = r"\[ \mathrm{Var}(X) + P(A \cap B) \le (\frac{1}{2} + \mathrm{tr} \nabla^2 f(\theta)) \]"
    assert r"\mathrm{Var}(X)+P(A\cap B) \le (\frac{1}{2}+" in terminal(paper)
    assert r"\mathrm{Var}(X)+P(A\cap B) \overset{?}{\le} \Bigl(\frac{1}{2}+" in report(paper)


def test_a_root_as_typed_keeps_its_degree(report):
    assert r"\sqrt[{3}]{a} \overset{?}{\lesssim} b" in report(r"\[ \sqrt[3]{a} \lesssim b \]")


def test_a_letter_of_a_package_is_printed_as_its_nearest(report):
    assert r"\beta+\hslash" in report(r"\[ \upbeta + \hslash \lesssim 1 \]")


def test_a_command_deep_in_opaque_terms_is_escaped_once(report):
    latex = report(r"\[ f(g(h(x_{\odd}))) + 1 \le 1 \]")
    assert r"f(g(h(x_{\textup{\textbackslash{}odd}})))" in latex


def test_a_report_declares_no_size_that_it_does_not_show(report):
    assert "m_{" not in report(r"\[ x_t^\top y_t = y_t^\top x_t \]")
