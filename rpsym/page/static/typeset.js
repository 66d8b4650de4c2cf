// Formulas are set as they come near the window. One that cannot be set stays as its LaTeX, with its marks.

const LONGEST_FORMULA = 30000;
const NEAR = 900; // pixels
// A formula cannot know this, so it cannot forge a mark.
const SLOT = 'slot' + crypto.getRandomValues(new Uint32Array(1))[0];
const KATEX = {
  throwOnError: false,
  errorColor: 'var(--faint)',
  strict: 'ignore',
  maxSize: 20,
  maxExpand: 20000,
  trust: (use) => use.command === '\\htmlData' && `data-${SLOT}` in use.attributes,
};

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function typesetFormula(formula) {
  const marks = [...formula.children];
  const latex = [...formula.childNodes].map((node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    const slot = `\\htmlData{${SLOT}=${marks.indexOf(node)}}{${node.textContent}}`;
    return node.matches('mark') ? slot : `\\mathrel{${slot}}`;
  }).join('');
  const set = document.createElement('span');
  const displayMode = formula.matches('.displayed');
  const style = !displayMode && formula.closest('.row:not(.why)') ? '\\displaystyle ' : '';
  try {
    if (latex.length <= LONGEST_FORMULA) katex.render(style + latex, set, { ...KATEX, displayMode });
  } catch {
    set.replaceChildren(); // It is nested too deeply.
  }
  const slots = marks.map((_, at) => set.querySelector(`.katex-html [data-${SLOT}="${at}"]`));
  if (!set.querySelector('.katex') || slots.includes(null)) return formula.classList.add('untypeset');
  marks.forEach((mark, at) => {
    mark.replaceChildren(...slots[at].childNodes);
    slots[at].append(mark);
  });
  exposeSigns(set);
  formula.replaceChildren(...set.childNodes);
  formula.classList.add('typeset');
}

// KaTeX hides its drawing from screen readers, which get MathML instead. The links in the drawing must not be hidden.
function exposeSigns(set) {
  const path = new Set();
  for (let part of all('.sign', set)) {
    while (!part.matches('.katex-html')) path.add((part = part.parentElement));
  }
  for (const part of path) {
    part.removeAttribute('aria-hidden');
    for (const child of part.children) if (!path.has(child) && !child.matches('.sign')) child.ariaHidden = 'true';
  }
}

const waiting = new Set(all('.lazy').filter((part) => part.querySelector('.math')));

function typeset(part) {
  const focused = document.activeElement;
  all('.math:not(.typeset, .untypeset)', part).forEach(typesetFormula);
  if (waiting.delete(part)) nearness.unobserve(part);
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

const nearness = new IntersectionObserver(
  (seen) => seen.filter((each) => each.isIntersecting).forEach((each) => typeset(each.target)),
  { rootMargin: `${NEAR}px` },
);
waiting.forEach((part) => nearness.observe(part));
addEventListener('beforeprint', () => waiting.forEach(typeset));

// Setting a formula changes its height, so `scroll` is repeated until all that is near has been set.
function settle(scroll) {
  for (;;) {
    scroll();
    const near = [...waiting].filter((part) => {
      const box = part.getBoundingClientRect();
      return box.height && box.bottom > -NEAR && box.top < innerHeight + NEAR && !part.closest('details:not([open])');
    });
    if (!near.length) return;
    near.forEach(typeset);
  }
}

// A font that came later would move the text.
const fontsLoaded = Promise.allSettled([...document.fonts].map((font) => font.load()));
