// Under --watch: reload when the file has changed, and come back to the same place, filters and step.

const EVERY = 700; // milliseconds
const PATIENCE = 5000;

// Lines and numbers move with each edit, so things are known by their words. This runs before any formula is set.
const words = new Map([
  ...blocks.map((block) => [block, block.textContent.slice(0, 300)]),
  ...steps.map(({ detail }) => [detail, detail.querySelector('.stated').textContent]),
]);

function recognise(among, { text, at }) {
  const alike = among.map((_, place) => place).filter((place) => words.get(among[place]) === text);
  return among[alike.sort((a, b) => Math.abs(a - at) - Math.abs(b - at))[0]];
}

function presentState() {
  const places = blocks.map((block, at) => ({ text: words.get(block), at, box: block.getBoundingClientRect() }));
  // The place is kept by the chosen step, or else by words that the paper has only once.
  const doubt = ({ text, at }) => (blocks[at] === chosen?.block ? 0 : places.filter((x) => x.text === text).length);
  return {
    scroll: scrollY,
    seen: places
      .filter(({ box }) => isInWindow(box))
      .sort((a, b) => doubt(a) - doubt(b))
      .map(({ text, at, box }) => ({ text, at, top: box.top })),
    filters: [...filters],
    open: all('details[open]').map((each) => each.id),
    step: chosen && {
      text: words.get(chosen.detail),
      at: steps.indexOf(chosen),
      place: chosen.detail.dataset.place,
      scroll: panel.scrollTop,
    },
  };
}

function restore(state) {
  setFilters(state.filters.filter((mark) => steps.some((step) => step.mark === mark)));
  for (const each of all('details')) each.open = state.open.includes(each.id);
  if (state.step) {
    // A step that has been mended has other words, but is likely to have kept its line.
    const details = steps.map((step) => step.detail);
    const onLine = details.filter((detail) => detail.dataset.place === state.step.place);
    const mended = onLine.includes(details[state.step.at]) ? details[state.step.at] : onLine[0];
    const step = stepOf.get(recognise(details, state.step) ?? mended);
    choose(step ?? null);
    if (step) step.block.hidden = false;
    panel.scrollTop = state.step.scroll;
  }
  const kept = state.seen.map((each) => [recognise(blocks, each), each.top]);
  const guessed = state.seen.map((each) => [blocks[each.at], each.top]);
  const [block, top] = [...kept, ...guessed].find(([each]) => each && !each.hidden) ?? [];
  settle(() => (block && state.scroll ? scrollBy(0, block.getBoundingClientRect().top - top) : scrollTo(0, state.scroll)));
}

function saveState() {
  // While the paper cannot be shown, the state from before is kept for when it can.
  const isWhole = blocks.some((block) => !block.matches('.alone'));
  history.replaceState(isWhole ? presentState() : saved, '', location.href.split('#')[0]);
}

function look() {
  const frame = Object.assign(document.createElement('iframe'), { name: 'rpsym-version', hidden: true });
  // A browser may refuse a frame with the very address of its page.
  frame.src = `${location.href.split(/[?#]/)[0]}?${Date.now()}`;
  const finish = () => {
    clearTimeout(timer);
    removeEventListener('message', hear);
    frame.remove();
    setTimeout(look, EVERY);
  };
  const hear = (event) => {
    if (event.source !== frame.contentWindow) return;
    finish();
    if (event.data === document.documentElement.dataset.version) return;
    saveState();
    history.scrollRestoration = 'manual';
    location.reload();
  };
  const timer = setTimeout(finish, PATIENCE);
  addEventListener('message', hear);
  document.body.append(frame);
}

const saved = history.state;
// At once, so that the top of the page is not seen, and again when the fonts have settled the heights.
if (saved) restore(saved);
Promise.all([fontsLoaded, new Promise((resolve) => addEventListener('load', resolve))]).then(() => {
  if (saved) restore(saved);
  history.replaceState(null, '');
  setTimeout(() => {
    history.scrollRestoration = 'auto';
    look();
  }, EVERY);
});
