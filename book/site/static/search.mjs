// The page of results. Pagefind wants every word of a query to match, and people type more words
// than a section has. So each term is looked up alone, and a section's scores are added.
import { joined, terms } from "./terms.mjs";

const SHOWN = 15;
const results = /** @type {HTMLElement} */ (document.getElementById("search-results"));
const field = /** @type {HTMLInputElement} */ (
  document.querySelector(".bd-search-container input")
);

/** @param {string} query */
async function search(query) {
  const pagefind = await import(new URL("pagefind/pagefind.js", import.meta.url).href);
  const metaWeights = { title: 0, page: 0, heading: 0, text: 0 };
  const ranking = { termFrequency: 1, termSimilarity: 6, pageLength: 0.3, termSaturation: 1.6 };
  await pagefind.options({ baseUrl: "/", ranking: { ...ranking, metaWeights } });
  // If it starts on a Chinese page, Pagefind cuts our terms up again, by a dictionary.
  const { lang } = document.documentElement;
  document.documentElement.lang = "en";
  await pagefind.init();
  document.documentElement.lang = lang;
  const wanted = [...new Set([...terms(query), ...joined(query)])].slice(0, 40);
  const found = new Map();
  for (const answer of await Promise.all(wanted.map((term) => pagefind.search(term)))) {
    for (const { id, score, data } of answer.results) {
      found.set(id, { data, score: score + (found.get(id)?.score ?? 0) });
    }
  }
  const best = [...found.values()].sort((a, b) => b.score - a.score).slice(0, SHOWN);
  const sections = await Promise.all(best.map((each) => each.data()));
  // For a word that it lacks, Pagefind falls back on any that begins alike.
  return sections.filter(({ content }) => wanted.some((term) => content.includes(stem(term))));
}

/** @param {string} term */
const stem = (term) => term.slice(0, Math.max(4, term.length - 3));

/**
 * From the sentence that has most of the terms, with those marked.
 * @param {string} text
 * @param {string[]} wanted
 */
function excerpt(text, wanted) {
  const word = (/** @type {string} */ term) => (/^\w/.test(term) ? `\\b${stem(term)}[a-z]*` : term);
  const pattern = new RegExp(`(${wanted.map(word).join("|")})`, "gi");
  const sentences = text.split(/(?<=[.?!] |[。？！])/);
  const counts = sentences.map((sentence) => new Set(sentence.toLowerCase().match(pattern)).size);
  const rest = sentences.slice(counts.indexOf(Math.max(...counts))).join("");
  const room = /\p{sc=Han}/u.test(rest) ? 110 : 240;
  const shown = rest.length > room ? `${rest.slice(0, room).replace(/\w*$/, "")}…` : rest;
  const paragraph = document.createElement("p");
  for (const [i, part] of shown.split(pattern).entries()) {
    paragraph.appendChild(document.createElement(i % 2 ? "mark" : "span")).textContent = part;
  }
  return paragraph;
}

field.value = new URLSearchParams(location.search).get("q") ?? "";
const list = document.createElement("ol");
try {
  for (const { raw_url, meta } of await search(field.value)) {
    const link = document.createElement("a");
    link.href = raw_url;
    link.textContent = [...new Set([meta.page, meta.heading])].join(" › ");
    const item = list.appendChild(document.createElement("li"));
    item.append(link, excerpt(meta.text ?? "", terms(field.value)));
  }
  results.replaceChildren(list.children.length || !field.value ? list : `${results.dataset.none}`);
} catch {
  results.textContent = `${results.dataset.failed}`;
}
results.removeAttribute("aria-busy");
