// How a text is cut into terms, for the index and for a query alike.

const FILLERS = new Set(
  `a an and are as at be by can do does for from how i in is it its my of on or that the this to
  vs versus we what when where which why with work works mean means need explain explained use used
  between difference`.split(/\s+/),
);
const CHINESE_FILLERS =
  /为什么|为何|什么是|是什么|什么|怎么样|怎么|怎样|如何|有啥|一下|区别|作用|意思|需要|[的了吗呢]/g;

/** @param {string} text */
function runs(text) {
  const plain = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(CHINESE_FILLERS, " ")
    .replace(/(?<=\d)\.(?=\d)/g, "x") // a section's number is one term
    .replace(/(?<=[a-z]{3})iz(?=ation|e|ing)/g, "is");
  return plain.match(/\p{sc=Han}+|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu) ?? [];
}

/**
 * Chinese has no spaces, so each pair of neighbouring characters is a term. That finds any phrase,
 * whatever a dictionary would make of it.
 * @param {string} text
 */
export function terms(text) {
  return runs(text).flatMap((run) => {
    if (/^\p{sc=Han}{3}/u.test(run)) return [...run].slice(1).map((next, i) => run[i] + next);
    return FILLERS.has(run) ? [] : [run];
  });
}

/**
 * Each two neighbouring words as one, so that "layer norm" finds "LayerNorm", and a phrase counts
 * for more than its words apart.
 * @param {string} text
 */
export function joined(text) {
  const words = runs(text).filter((run) => !FILLERS.has(run));
  const pairs = words.slice(1).map((word, i) => words[i] + word);
  return pairs.filter((pair) => !/\p{sc=Han}/u.test(pair));
}
