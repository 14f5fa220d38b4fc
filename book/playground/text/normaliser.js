// Each script in this folder follows the module of its name in the package's `toolkit/text`.
// The patterns and the tables come from there, in text.json.

/** @import { Rules } from "../messages" */

/** @type {Map<string, RegExp>} */
const cache = new Map();

/** @param {string} pattern @param {string} flags */
export function compiled(pattern, flags = "") {
  const found = cache.get(`${flags}/${pattern}`) ?? new RegExp(pattern, `u${flags}`);
  cache.set(`${flags}/${pattern}`, found);
  found.lastIndex = 0;
  return found;
}

export const isUpper = (/** @type {string} */ text) =>
  /\p{Lu}/u.test(text) && !/\p{Ll}/u.test(text);
export const isLower = (/** @type {string} */ text) =>
  /\p{Ll}/u.test(text) && !/\p{Lu}/u.test(text);
export const isTitle = (/** @type {string} */ word) => /^\p{Lu}[\p{Ll}\p{M}]*$/u.test(word);

/** @param {[string, string][]} replacements @param {string} text @param {string} kept */
const replaced = (replacements, text, kept = "(?!)") =>
  replacements.reduce(
    (done, [pattern, plain]) =>
      done.replace(compiled(`(${kept})|${pattern}`, "g"), (_, whole) => whole || plain),
    text,
  );

/** @param {string} entity @param {Rules} rules */
function unescaped(entity, rules) {
  const code = Number(entity.slice(1, -1).replace(/^#x/i, "0x").replace("#", ""));
  const numeric = entity[1] === "#" && code >= 32 && code < 0x110000;
  const character = numeric ? String.fromCodePoint(code) : rules.entities[entity.slice(1)];
  const markup = { "&": "&amp;", "<": "&lt;", ">": "&gt;" }[character];
  return character && [...character].length === 1 ? (markup ?? character) : entity;
}

/** @param {string} line @param {Rules} rules */
export function normalise(line, rules) {
  const entity = compiled(`(${rules.kept})|&#?[A-Za-z0-9]{1,10};`, "g");
  const unstyled = line
    .replace(entity, (found, kept) => kept || unescaped(found, rules))
    .replace(compiled(rules.STYLED, "g"), (found) => found.normalize("NFKC"));
  const text = replaced(rules.ALWAYS, unstyled).normalize("NFC");
  const own = compiled(rules.UNSPACED).test(text) ? rules.unspaced : rules.spaced;
  return replaced(own, text, rules.kept).trim();
}

/** @param {string} sentence @param {Rules} rules */
export function truecase(sentence, rules) {
  const pattern = compiled(`${rules.kept}|(?<word>${rules.WORD})`, "g");
  const found = [...sentence.matchAll(pattern)].filter((match) => match.groups?.word);
  const words = found.filter(({ index }) => sentence[index - 1] !== "'").map(([word]) => word);
  const shouted = isUpper(found.map(([word]) => word).join(""));
  const titled = rules.lang === "en" && !words.some((word) => isLower(word[0]));
  let text = sentence;
  for (const [place, { 0: word, index }] of words.length ? found.entries() : []) {
    const [lower, before] = [word.toLowerCase(), text.slice(0, index)];
    let usual =
      rules.usual[`${found[place - 1]?.[0] ?? ""} ${word}`.toLowerCase()] ?? rules.usual[lower];
    if (shouted) usual ??= word;
    else if (isUpper(word)) {
      if (!(word.length > 2 && !(word in rules.rank) && usual === lower)) usual = word;
    } else if (!titled || !isTitle(word) || compiled(`${rules.TITLE}$`).test(before)) usual = word;
    else if ((words.length < 3 || before.endsWith(", ")) && !(rules.rank[lower] < rules.COMMON)) {
      usual = word;
    }
    if (usual?.length === word.length) {
      text = before + (place ? usual : word[0] + usual.slice(1)) + text.slice(index + word.length);
    }
  }
  return text;
}
