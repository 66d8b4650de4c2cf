// Formulas are set as they come near the window. One that cannot be set stays as its LaTeX, with its marks.

const LONGEST_FORMULA = 30000;
const NEAR = 900; // pixels
const SLICE = 10; // milliseconds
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

// Each part of the text starts as `far`. The browser does not lay out such a block, and uses the height it last had.
const lazy = all('.far');
const isFar = (part) => part.classList.contains('far');
const nearby = new Set();
const queue = new Set();

function typeset(part) {
  const focused = document.activeElement;
  all('.math:not(.typeset, .untypeset)', part).forEach(typesetFormula);
  queue.delete(part);
  part.classList.remove('far');
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

const isInWindow = (box) => box.height > 0 && box.bottom > 0 && box.top < innerHeight;

// A little at a time, and what can be seen first. Not every browser keeps the text still when what is above it grows.
function work() {
  const boxes = new Map([...nearby].map((part) => [part, part.getBoundingClientRect()]));
  const seen = [...nearby].filter((part) => isInWindow(boxes.get(part)));
  const anchor = seen.find((part) => !isFar(part));
  const deadline = performance.now() + SLICE;
  seen.filter((part) => queue.has(part)).forEach(typeset);
  for (const part of queue) if (performance.now() < deadline) typeset(part);
  const moved = anchor && scrollY ? anchor.getBoundingClientRect().top - boxes.get(anchor).top : 0;
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
  if (queue.size) setTimeout(work);
}

const nearness = new IntersectionObserver((changes) => {
  const wasIdle = !queue.size;
  for (const { target, isIntersecting } of changes) {
    if (!isIntersecting) target.classList.add('far');
    nearby[isIntersecting ? 'add' : 'delete'](target);
    queue[isIntersecting && isFar(target) ? 'add' : 'delete'](target);
  }
  if (wasIdle && queue.size) work();
}, { rootMargin: `${NEAR}px` });
lazy.forEach((part) => nearness.observe(part));
addEventListener('beforeprint', () => lazy.forEach(typeset));

// Setting a formula changes its height, so `scroll` is repeated until all that is in the window has been set.
function settle(scroll) {
  for (;;) {
    scroll();
    const rough = lazy.filter((part) => isFar(part) && !part.closest('details:not([open])'));
    const seen = rough.filter((part) => isInWindow(part.getBoundingClientRect()));
    if (!seen.length) return;
    seen.forEach(typeset);
  }
}

// A font that came later would move the text.
const fontsLoaded = Promise.allSettled([...document.fonts].map((font) => font.load()));
