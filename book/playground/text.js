// Text around the model, as in the package's `prose`. The patterns and the rules come from there,
// in text.json. Only the sentence splitter differs: here it is the browser's.

import { tr } from "./words.js";

/** @import { Habits, Sentence } from "./messages" */

const all = (/** @type {string} */ pattern) => new RegExp(pattern, "gu");
const one = (/** @type {string} */ pattern) => new RegExp(pattern, "u");
const blank = (/** @type {string} */ found) => " ".repeat(found.length);
const word = (/** @type {string[]} */ names) =>
  `(?<!\\p{Script=Latin})(?:${names.join("|")})(?!\\p{Script=Latin})`;

// The browser's splitter cuts after every abbreviation and initial.
const TITLE = /(?<![\p{L}'])(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Gen|Capt|Rev|vs|cf|e\.g|i\.e)\.$/iu;
const SHORT = /(?<![\p{L}'])(?:[A-HJ-Z]|[ap]\.m|etc|Inc|Ltd|Co|Jr|Sr|No|Fig|approx)\.$/u;
const STARTER =
  /^(?:A|An|The|I|It|He|She|We|You|They|This|That|There|Then|But|Next|My|What|Why|How)(?![\p{L}.])/u;

/** @param {string} text @param {Habits} habits */
export function tidy(text, habits) {
  const applied = (/** @type {string} */ start, /** @type {[string, string][]} */ rules) =>
    rules.reduce((result, [pattern, plain]) => result.replace(all(pattern), plain), start);
  const unstyled = text.replace(all(habits.STYLED), (found) => found.normalize("NFKC"));
  const plain = applied(unstyled, habits.always);
  const rules = one(habits.UNSPACED).test(plain) ? habits.unspaced : habits.spaced;
  return applied(plain, rules).normalize("NFC").trim();
}

/** @param {string} sentence @param {Habits} habits */
function recased(sentence, habits) {
  const spelling = (/** @type {string} */ text) =>
    Object.hasOwn(habits.spellings, text.toLowerCase()) ? habits.spellings[text.toLowerCase()] : "";
  const words = (sentence.match(/\p{L}+/gu) ?? []).filter((w) => !habits.STAND_INS.includes(w));
  const capitals = /\p{Lu}/u.test(words.join("")) && !/\p{Ll}/u.test(words.join(""));
  if (
    one(habits.LOWER_CASE_WORD).test(sentence) ||
    !(capitals || habits.title_case) ||
    (words.length === 1 && !spelling(words[0]))
  ) {
    return sentence;
  }
  const usual = (/** @type {string} */ text) =>
    habits.STAND_INS.includes(text) || !(capitals || /^\p{Lu}\p{Ll}*$/u.test(text))
      ? text
      : spelling(text) || (capitals ? text.toLowerCase() : text);
  return sentence.replace(/\p{L}+/gu, usual).replace(/(?<=^\P{L}*)\p{Ll}/u, (c) => c.toUpperCase());
}

/** @param {string} text @param {Habits} habits */
const hasWords = (text, { tag, ADDRESS, EMOJI }) =>
  /\p{L}/u.test(text.replace(all(`${tag}|${ADDRESS}|${EMOJI}`), ""));

/** @param {string} line @param {Habits} habits */
function split(line, habits) {
  const plain = line
    .replace(all(habits.tag), blank)
    .replace(all(habits.ADDRESS), (found) => "x".repeat(found.length))
    .replace(all(`${habits.EMOJI}|${habits.QUOTE}`), blank)
    .replace(/(?<=[.?!] +)[-–—]/g, " ") // it would not cut before a dash
    .replace(/(?<=[。？！])[，、：；]/g, "X") // nor before these
    .replace(/(?<=[^.]\. +)[a-z]/g, "X") // or it would not cut text that is all in lower case
    .replace(/(?<=\p{L}\.)[A-Z](?![.\p{Lu}])/gu, "x"); // and would cut where a space is missing
  const segments = [...new Intl.Segmenter(habits.lang, { granularity: "sentence" }).segment(plain)];
  const sentences = [];
  let start = 0;
  for (const { segment, index } of segments.slice(0, -1)) {
    const stop = index + segment.trimEnd().length;
    const end = stop + (line.slice(stop).match(one(`^${habits.AFTER_STOP}`))?.[0].length ?? 0);
    const [sentence, rest] = [line.slice(start, end).trim(), line.slice(end).trimStart()];
    const goesOn =
      TITLE.test(sentence) ||
      (SHORT.test(sentence) && !STARTER.test(rest)) ||
      (end > stop && /^\p{Ll}/u.test(rest)); // "Why?" she asked.
    if (!goesOn) {
      sentences.push(sentence);
      start = end;
    }
  }
  return [...sentences, line.slice(start).trim()];
}

/** @param {string} before @returns {Sentence} */
const carriedOver = (before) => ({ before, text: "", after: "", addresses: {} });

/** @param {string} whole @param {Habits} habits @returns {Sentence} */
function takenApart(whole, habits) {
  if (!hasWords(whole, habits)) return carriedOver(whole);
  const carried = `${habits.tag}|${habits.EMOJI}`;
  let before = whole.match(one(`^(?:(?:${carried}|${habits.BULLET}) ?)+`))?.[0] ?? "";
  let after = "";
  let text = whole.slice(before.length).replace(all(` ?(?:${carried})`), (found, at, rest) => {
    const mark = found.trimStart();
    if (one(`^(?:${habits.tag})$`).test(mark) && !one(habits.CLOSING_TAG).test(mark)) {
      before += mark;
      return found.slice(0, -mark.length);
    }
    after += found;
    return /^[\p{L}\p{N}]/u.test(rest.slice(at + found.length)) ? " " : "";
  });
  const names = habits.STAND_INS.filter((name) => !text.includes(name));
  /** @type {Record<string, string>} */
  const addresses = {};
  text = text.replace(all(habits.ADDRESS), (address) => {
    const name = names.shift();
    if (name) addresses[name] = address;
    else after += ` ${address}`;
    return name ?? "";
  });
  text = recased(tidy(text, habits), habits);
  for (const [left, right] of habits.QUOTE_PAIRS) {
    if (text.startsWith(left) && !text.slice(1).includes(right)) {
      [before, text] = [before + left, text.slice(1)];
    } else if (text.endsWith(right) && !text.slice(0, -1).includes(left)) {
      [text, after] = [text.slice(0, -1), right + after];
    }
  }
  return { before, text: text.trim(), after, addresses };
}

/** @param {string} line @param {Habits} habits */
export function cut(line, habits) {
  const text = tidy(line, habits);
  if (one(habits.CUE).test(text) || !hasWords(text, habits)) return [carriedOver(line)];
  return split(text, habits).map((sentence) => takenApart(sentence, habits));
}

/** @param {Sentence} sentence @param {string} translation */
export const keepsStandIns = ({ addresses }, translation) =>
  Object.keys(addresses).every((name) => translation.match(all(word([name])))?.length === 1);

/** @param {Sentence} sentence @returns {Sentence} */
export const withoutAddresses = ({ before, text, after, addresses }) => ({
  before,
  text: text.replace(all(` ?${word(Object.keys(addresses))}`), "").trim(),
  after: ["", ...Object.values(addresses)].join(" ") + after,
  addresses: {},
});

/** @param {Sentence} sentence @param {string} translation */
export function around({ before, after, addresses }, translation) {
  const names = Object.keys(addresses);
  const whole = names.length
    ? translation.replace(all(word(names)), (name) => addresses[name])
    : translation;
  return (before + whole + after).trim();
}

/** Reasons to doubt a translation.
 * @param {string} text @param {string} translation @param {Habits} habits
 * @param {(letter: string) => boolean} knows */
export function doubts(text, translation, habits, knows) {
  const numbers = (/** @type {string} */ side) =>
    (side.replace(all(habits.THOUSANDS), (found) => found.replace(/\D/g, "")).match(/\d+/g) ?? [])
      .map((number) => number.replace(/^0+(?=\d)/, ""))
      .sort()
      .join(", ") || tr("none");
  const [given, written] = [text, translation].map(numbers);
  const letters = text.match(/\p{L}/gu) ?? [];
  const foreign =
    2 * letters.filter(knows).length < letters.length ||
    (habits.lang === "zh" && !one(habits.UNSPACED).test(text));
  return [
    foreign && tr("This is not in the script that the model reads. Is the right model chosen?"),
    given !== written &&
      tr("The numbers differ: {given} in the source, {written} here.", { given, written }),
  ].filter((reason) => reason !== false);
}
