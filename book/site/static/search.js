// Sphinx cuts a result's excerpt from all of <main>, which the theme opens with buttons and blank
// space. This gives it the prose alone.
Search.htmlToText = (/** @type {string} */ html, /** @type {string} */ anchor) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  const part = (anchor && page.getElementById(anchor.slice(1))) || page.querySelector("article");
  const noise =
    "h1, .headerlink, .launch, .translation-notice, .cell, .drawing-words, .katex-mathml";
  for (const element of page.querySelectorAll(noise)) element.remove();
  return (part?.textContent ?? "").replace(/\s+/g, " ").trim();
};
