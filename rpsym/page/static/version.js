// A live page opens its own file in a frame, to learn whether that has changed. This answers, and loads no further.
if (window.name === 'rpsym-version' && window.parent !== window) {
  window.parent.postMessage(document.documentElement.dataset.version, '*');
  window.stop();
}
