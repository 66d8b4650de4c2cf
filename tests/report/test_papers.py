"""What is shown of a paper is what its author wrote."""

import json
from pathlib import Path

import pytest
from typeset.texlive import needs_tex

from rpsym.cli import main

INDEPENDENT = r"By independence, \[ \mathbb{E}[U_1 \xi^2] = \mathbb{E}[U_1] \mathbb{E}[\xi^2] \]"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """What a command prints for a paper."""
    monkeypatch.chdir(tmp_path)

    def run(text, command, *options):
        Path("paper.tex").write_text(text)
        main([command, "paper.tex", "--jobs", "1", *options])
        return capsys.readouterr().out

    return run


@pytest.fixture
def last(run):
    """The last step of a paper, as JSON."""
    return lambda text: json.loads(run(text, "check", "--json"))["derivations"][0]["steps"][-1]


@pytest.fixture
def report(run):
    """The report of a paper, on one line."""

    def report(text):
        run(text, "report")
        return " ".join(Path("reports/paper.tex").read_text().split())

    return report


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
def test_a_report_with_conditions_in_words_compiles(run):
    run(INDEPENDENT, "report", "--pdf")
    assert Path("reports/paper.pdf").read_bytes().startswith(b"%PDF")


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
def test_a_link_up_to_a_constant_is_shown_as_typed(run, last, report, paper, verdict, shown):
    step, words = last(paper), " up to a constant" * paper.startswith("Dropping")
    assert (step["verdict"], step["statement"]) == (verdict, shown + words)
    terminal, latex = run(paper, "check", "--all", "--html", "page.html"), report(paper)
    assert shown + words in terminal
    assert shown in latex.replace("&", "").replace(r"\overset{\ast}{=}", "=") and words in latex
    page = Path("page.html").read_text().partition("<body")[2].partition("<script")[0]
    assert not any(stand_in in text for stand_in in ("1000", "{x}'", "{x}&#39;") for text in (terminal, latex, page))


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


def test_a_counterexample_at_two_values_comes_with_the_relation_that_it_fails(run, report):
    paper = "% rpsym let x \\in \\mathbb{R}\n% rpsym define p(x) = x^2\n" + r"\[ p(x) \propto x^3 \]"
    terminal = run(paper, "check")
    assert "tried as        p(x) * {x}'**3 = p({x}') * x**3" in terminal and "proved instead" not in terminal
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
def test_an_event_has_the_brackets_that_it_needs_and_no_shape(last, report, event):
    paper = rf"\[ \mathbb{{P}}({event}) \le 1 \]"
    step, latex = last(paper), report(paper)
    assert step["statement"] == rf"\mathbb{{P}}({event}) <= 1"
    assert not any("matrix" in each["reading"] for each in step["symbols"])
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
    ],
)
def test_a_condition_is_in_the_notation_of_the_paper(last, report, link, text, latex):
    assert text in last(rf"\[ {link} \]")["conditions"]
    assert latex in report(rf"\[ {link} \]")


def test_a_reading_keeps_the_parts_of_an_opaque_term_apart(last):
    paper = r"\[ g(w^{1:k}) + \sum_{b=1}^B q(z_{\prec b}) \le 1 \]"
    assert last(paper)["statement"] == r"g(w**(1:k)) + \sum_{b=1}^{B}[q(z_{\prec b})] <= 1"


def test_a_link_with_opaque_terms_is_printed_as_typed(run, report):
    paper = r"\[ \mathrm{Var}(X) + P(A \cap B) \le (\frac{1}{2} + \mathrm{tr} \nabla^2 f(\theta)) \]"
    assert r"\mathrm{Var}(X)+P(A\cap B) \le (\frac{1}{2}+" in run(paper, "check")
    assert r"\mathrm{Var}(X)+P(A\cap B) \overset{?}{\le} \Bigl(\frac{1}{2}+" in report(paper)


def test_a_report_declares_no_size_that_it_does_not_show(report):
    assert "m_{" not in report(r"\[ x_t^\top y_t = y_t^\top x_t \]")
