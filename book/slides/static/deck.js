for (const math of document.querySelectorAll(".math")) {
  katex.render(math.textContent, math, { displayMode: math.classList.contains("block") });
}

/** A moving figure is laid out for a page, so it is enlarged or shrunk to the room that it has. */
function fit() {
  for (const room of document.querySelectorAll(".moving")) {
    const figure = room.firstElementChild;
    if (figure.offsetHeight) {
      const zoom = Math.min(1.5, (0.97 * room.offsetHeight) / figure.offsetHeight);
      // Text wraps a little differently at each size, which must not set off another change.
      if (Math.abs(zoom / (figure.style.zoom || 1) - 1) > 0.025) figure.style.zoom = zoom;
    }
  }
}
const growth = new ResizeObserver(() => requestAnimationFrame(fit));
for (const figure of document.querySelectorAll(".moving > div")) growth.observe(figure);

Reveal.initialize({
  width: 1280,
  height: 720,
  margin: 0.02,
  center: false,
  hash: true,
  slideNumber: true,
  transition: "none",
  controlsTutorial: false,
  pdfSeparateFragments: false,
  scrollActivationWidth: null,
  // While a moving figure has the focus, the keys are its own.
  keyboardCondition: (event) => !event.target.closest?.(".moving"),
  plugins: [RevealNotes],
});
for (const event of ["ready", "slidechanged", "pdf-ready"]) Reveal.on(event, fit);
