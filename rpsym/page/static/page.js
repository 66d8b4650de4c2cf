// Choosing a step, moving between steps, and filters.

const byId = (id) => document.getElementById(id);
const panel = byId('panel');
const blocks = all('.block');
const steps = all('.sign').map((sign) => {
  const detail = byId(sign.hash.slice(1));
  return { sign, detail, mark: detail.dataset.mark, block: sign.closest('.block') };
});
const stepOf = new Map(steps.flatMap((step) => [[step.sign, step], [step.detail, step]]));
const problemMarks = byId('next')?.dataset.marks.split(' ') ?? [];
const filters = new Set();
let chosen = null;

document.documentElement.classList.add('scripted');
for (const { sign, detail } of steps) sign.ariaLabel += `, ${detail.dataset.place}`;

// The part of the window that neither the bar nor, on a phone, the panel covers.
function clearView() {
  const sheet = panel.getBoundingClientRect();
  const top = Math.max(byId('bar').getBoundingClientRect().bottom, 0);
  return { top, bottom: sheet.height && sheet.left <= 0 ? sheet.top : innerHeight };
}

function isInView(element, margin = 0) {
  const [box, view] = [element.getBoundingClientRect(), clearView()];
  return box.height > 0 && box.top >= view.top + margin && box.bottom <= view.bottom - margin;
}

function bringIntoView(element) {
  const block = element.closest('.block');
  if (block) {
    block.hidden = false;
    typeset(block);
  }
  const wide = element.closest('.displayed');
  if (wide) {
    const [box, frame] = [element.getBoundingClientRect(), wide.getBoundingClientRect()];
    if (box.left < frame.left || box.right > frame.right) wide.scrollLeft += box.left - frame.left - frame.width / 3;
  }
  if (element.matches('.sign') && isInView(element, 20)) return;
  settle(() => {
    const view = clearView();
    const top = view.top + (element.matches('.sign') ? (view.bottom - view.top) * 0.4 : 24);
    scrollBy(0, element.getBoundingClientRect().top - top);
  });
}

function choose(step) {
  chosen?.detail.classList.remove('chosen');
  chosen?.sign.removeAttribute('aria-current');
  chosen = step;
  document.body.classList.toggle('choosing', Boolean(step));
  if (!step) return;
  step.detail.classList.add('chosen');
  step.sign.setAttribute('aria-current', 'true');
  typeset(step.detail);
  panel.scrollTop = 0;
}

// Show a step, or a place in the text. The address names it, so that Back and a bookmark lead there.
function go(target, { remember = false } = {}) {
  const step = stepOf.get(target);
  if (step) choose(step);
  const element = step?.sign ?? target;
  bringIntoView(element);
  if (!step) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  if (!step && element.matches('.block')) element.animate({ backgroundColor: ['var(--flash)', 'transparent'] }, 1800);
  const hash = `#${(step?.detail ?? target).id}`;
  if (hash !== location.hash) history[remember ? 'pushState' : 'replaceState'](null, '', hash);
}

// From the chosen step if it can be seen, and otherwise from what the reader has scrolled to.
function move(direction, isWanted) {
  const ordered = direction > 0 ? steps : [...steps].reverse();
  const view = clearView();
  const isAhead = ({ sign, block }) => {
    const box = (isFar(block) ? block : sign).getBoundingClientRect();
    return box.height > 0 && (direction > 0 ? box.bottom > view.top : box.top < view.bottom);
  };
  const from = chosen && isInView(chosen.sign) ? ordered.indexOf(chosen) + 1 : Math.max(ordered.findIndex(isAhead), 0);
  const step = [...ordered.slice(from), ...ordered.slice(0, from)].find(isWanted);
  if (step) go(step.sign);
}

const isShown = (step) => !filters.size || filters.has(step.mark);

function moveToProblem(direction) {
  const shown = problemMarks.filter((mark) => isShown({ mark }));
  if (problemMarks.length && !shown.length) setFilters([]);
  move(direction, (step) => isShown(step) && problemMarks.includes(step.mark));
}

// A block stays if it has a step that is shown, or is the heading or the theorem's opening above one that does.
function setFilters(marks) {
  const IN_FRAME = 10;
  filters.clear();
  marks.forEach((mark) => filters.add(mark));
  for (const button of all('#filters button')) {
    button.ariaPressed = String(button.dataset.mark ? filters.has(button.dataset.mark) : !filters.size);
  }
  for (const step of steps) step.sign.classList.toggle('muted', !isShown(step));
  const wanted = new Set(steps.filter(isShown).map((step) => step.block));
  let depth = 0;
  for (const block of [...blocks].reverse()) {
    if (wanted.has(block)) depth = IN_FRAME - !block.className.includes(' in-');
    const level = block.matches('.opens') ? IN_FRAME - 1 : Number(block.dataset.level ?? IN_FRAME);
    block.hidden = filters.size > 0 && !wanted.has(block) && level >= depth;
    depth = Math.min(depth, level);
  }
}

function toggleFilter(mark) {
  const seen = steps.find((step) => !isFar(step.block) && isInView(step.sign));
  const isInText = byId('top').getBoundingClientRect().bottom < clearView().top;
  const others = [...filters].filter((each) => each !== mark);
  setFilters(!mark ? [] : filters.has(mark) ? others : [...others, mark]);
  if (chosen && !isShown(chosen)) choose(null);
  const shown = steps.filter(isShown);
  const stay = chosen ?? (isInText && seen && isShown(seen) ? seen : mark ? shown[0] : null);
  if (stay) bringIntoView(stay.sign);
  byId('said').textContent = `Showing ${shown.length} of ${steps.length} steps.`;
}

function leave() {
  const [step, wasInside] = [chosen, panel.contains(document.activeElement)];
  choose(null);
  history.replaceState(null, '', location.href.split('#')[0]);
  if (step && wasInside) step.sign.focus({ preventScroll: true });
}

function toTop() {
  leave();
  scrollTo(0, 0);
  byId('top').focus({ preventScroll: true });
}

const KEYS = {
  n: () => moveToProblem(1),
  p: () => moveToProblem(-1),
  j: () => move(1, isShown),
  k: () => move(-1, isShown),
  f: () => byId('filters').firstElementChild.focus(),
  t: toTop,
  Escape: leave,
};

addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

addEventListener('click', (event) => {
  const used = event.target.closest('a, button, .unchecked');
  if (!used || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (used.dataset.key) {
    KEYS[used.dataset.key]();
    if (used.matches('button')) used.focus({ preventScroll: true });
  } else if (used.matches('button')) {
    toggleFilter(used.dataset.mark);
  } else if (used.matches('.unchecked')) {
    tell(used.title);
  } else {
    go(byId(used.hash.slice(1)), { remember: !used.matches('.sign') });
    const isByKeyboard = event.detail === 0;
    if (isByKeyboard && used.matches('.sign')) panel.focus({ preventScroll: true });
  }
});

// A phone shows no tooltip.
function tell(words) {
  byId('said').textContent = words;
  byId('said').animate({ opacity: [1, 1, 1, 0] }, 3000);
}

function followAddress() {
  const target = byId(location.hash.slice(1));
  if (target) go(target);
  else choose(null);
}

addEventListener('hashchange', followAddress);
fontsLoaded.then(() => {
  if (location.hash && !history.state) followAddress();
});
