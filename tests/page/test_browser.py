"""The page in Chromium. These are skipped without it."""

import pytest

FILLER = "Words that take up room. " * 120 + "\n\n"
LONG = "".join(
    rf"\section{{Part {name}}} {FILLER} \[ {left} + 1 = {name} \] {FILLER}"
    for name, left in zip("ABCD", ("a", "r", "u", "s"), strict=True)
)


def chosen(tab):
    """The mark of the chosen step, if its sign is typeset and nothing covers it."""
    return tab.evaluate("""() => {
        const sign = document.querySelector('.typeset .sign[aria-current]');
        if (!sign) return null;
        const { x, y, width, height } = sign.getBoundingClientRect();
        const isSeen = document.elementFromPoint(x + width / 2, y + height / 2)?.closest('.sign') === sign;
        return isSeen && document.querySelector(sign.hash).offsetHeight ? sign.classList[1] : 'hidden';
    }""")


def press(tab, keys):
    return [tab.keyboard.press(key) or chosen(tab) for key in keys]


def test_a_sign_shows_its_details_and_leads_to_its_premise(visit, example, tab):
    requests = []
    tab.on("request", listener := lambda request: requests.append(request.url))
    visit(example).click(".sign.suspect")
    assert chosen(tab) == "suspect"
    assert tab.locator(".chosen .new .katex-html mark").inner_text().split() == ["η", "2"]
    tab.click("#sign-1")
    tab.click(".chosen .row a.place")
    assert "eq:step" in tab.evaluate("document.activeElement.textContent")
    assert tab.locator(".untypeset").count() == 0
    shapes = tab.eval_on_selector_all(".sign", "all => all.map(each => getComputedStyle(each, ':after').maskImage)")
    assert len(set(shapes)) == 3
    tab.remove_listener("request", listener)
    assert [url for url in requests if not url.startswith("data:")] == [example.as_uri()]
    assert "location.reload" not in tab.content()


def test_keys_and_filters(visit, publish):
    tab = visit(publish(LONG), hash="#step-3")
    assert chosen(tab) == "unknown"
    assert press(tab, "nnpjjk") == ["suspect", "refuted", "suspect", "proved", "refuted", "proved"]
    tab.keyboard.press("Enter")
    assert tab.evaluate("document.activeElement.id") == "panel"
    assert press(tab, ["Escape"]) == [None]
    assert tab.evaluate("document.activeElement.id") == "sign-1"
    press(tab, ["f", "Tab", "Enter", "Tab", "Tab", "Enter"])
    assert tab.locator(".heading:visible").all_inner_texts() == ["Part B", "Part C"]
    assert tab.locator(".block:visible").count() == 4
    assert press(tab, "jjj") == ["refuted", "unknown", "refuted"]
    tab.click("#filters [data-mark='']")
    assert (tab.locator(".block[hidden]").count(), chosen(tab)) == (0, "refuted")


def test_a_phone(visit, publish):
    wide = " + ".join(f"a_{k}" for k in range(1, 10)) + " + b + c + d + e + f"
    tab = visit(publish(rf"{FILLER} \begin{{align}} r + {wide} &= 1 \end{{align}} {FILLER}"), 360, 640)
    tab.click("#next")
    assert chosen(tab) == "refuted"
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    tab.click("[aria-label=Close]")
    assert not tab.is_visible(".detail")


def test_text_stays_text_and_no_formula_is_dropped(visit, publish):
    tags = "</script><img src=x onerror=alert(1)>"
    tab = visit(
        publish(
            rf"""\title{{</title>{tags}}} \section{{{tags}}} {chr(0x202E)}turned \label{{"><img src=x>}}
            \href{{javascript:alert(1)#}}{{here}} \ref{{"><img src=x>}}
            \[ a + \text{{{tags}}} = \href{{javascript:alert(1)#}}{{b}} \] and
            \[ a + 1 = \htmlData{{x=1}}{{b}} + \includegraphics{{x.png}} + \novel{{c}} \] and
            \[ r + 1 = \begin{{novel}} b \end{{novel}} \]"""
        )
    )
    press(tab, "jjj")
    assert tab.locator("img, body script ~ script, a:not([href^='#']), [data-x]").count() == 0
    assert tab.locator(".heading").inner_text() == tags
    assert "[U+202E]turned" in tab.inner_text("article")
    assert r"\novel" in tab.locator(".display .katex-html").last.inner_text()
    assert tab.locator("article .untypeset").last.inner_text() == r"r + 1 = \begin{novel}b \end{novel}"
    tab.click(".untypeset .sign >> nth=-1")
    assert tab.get_attribute(".chosen", "id") == "step-3"


def test_only_what_is_near_the_window_is_typeset(visit, publish):
    tab = visit(publish("".join(rf"Next, \[ a + {k} = {k} + a . \]" for k in range(60)) + r"Last, \[ r + 1 = 2 \]"))
    assert press(tab, "n") == ["refuted"]
    assert 0 < tab.locator("article .math:not(.typeset)").count() < 50


def test_a_live_page_follows_its_file_and_keeps_its_place(visit, publish):
    tab = visit(publish(LONG + rf"\[ r + 2 = E \] {FILLER}", live=True), height=250)
    tab.click("#filters [data-mark=refuted]")
    tab.click("#filters [data-mark=suspect]")
    assert press(tab, "jj") == ["refuted", "suspect"]
    place = "Math.round(document.querySelector('[aria-current]').getBoundingClientRect().top)"
    before = tab.evaluate(place)
    publish("\\section{New}\n\\[ r + 3 = F \\]\n\n" + LONG + rf"\[ r + 2 = E \] {FILLER}", live=True)
    tab.wait_for_selector("#sign-5[aria-current]")
    tab.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
    assert (chosen(tab), tab.evaluate(place)) == ("suspect", pytest.approx(before, abs=2))
    assert tab.locator(".heading:visible").all_inner_texts() == ["New", "Part B", "Part D"]
    # The last page of a session may be one that is not live.
    publish(LONG)
    tab.wait_for_selector("#sign-5", state="detached")
