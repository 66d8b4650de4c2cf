"""An assumption that reads alike at every link is read once."""

from rpsym.paper.read import read_paper

PAPER = r"""
% rpsym let a, b, x, y \in \mathbb{R}
% rpsym assume a > 0
% rpsym assume b > y
\[ x + x = 2 x \]
% rpsym define y = x^2
\[ x + 2 x = 3 x \]
\[ a + 1 > 0 \]
"""


def test_an_unrelated_assumption_is_kept_and_follows_later_definitions(tmp_path, monkeypatch):
    def hypotheses():
        return [list(map(repr, step.hypotheses)) for step in read_paper(tmp_path / "paper.tex").steps]

    (tmp_path / "paper.tex").write_text(PAPER)
    found = hypotheses()
    assert found[0] == ["a > 0", "b > y"]
    assert all("a > 0" in each for each in found)
    monkeypatch.setattr("rpsym.paper.claims.reader._plain", lambda evidence, scope: None)
    assert hypotheses() == found
