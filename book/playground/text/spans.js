// Finding the spans that a model should not touch, and writing each as the target language does.

import { compiled, isTitle } from "./normaliser.js";

/** @import { Rules, Span } from "../messages" */

/** @param {string} mark @param {Rules} rules */
export const narrowed = (mark, rules) => (rules.between && rules.NARROW[mark]) || mark;

/** @param {string} text @param {Span[]} spans @param {(span: Span, i: number) => string} written */
export const splice = (text, spans, written) =>
  spans
    .map((span, i) => text.slice(spans[i - 1]?.end ?? 0, span.start) + written(span, i))
    .join("") + text.slice(spans.at(-1)?.end ?? 0);

/** @param {string} found @param {string} rest @param {Rules} rules */
function number(found, rest, { source, target, SCALES }) {
  const values = [...found.matchAll(/([0-9.]+)(\p{Script=Han}+)/gu)].map(([, digits, by]) =>
    [...by].reduce((value, scale) => value * SCALES[scale], Number(digits)),
  );
  const sum = values.reduce((a, b) => a + b, 0);
  const text = values.length ? sum.toLocaleString("en", { maximumSignificantDigits: 15 }) : found;
  const plain = `(?:[0-9]{1,3}(?:[${source.group}][0-9]{3})+|[0-9]+)(?:[${source.decimal}][0-9]+)?`;
  const parts = text.match(compiled(`^([\\-−+]?)(\\p{Sc}?)(${plain})([^0-9]*)$`));
  if (!parts) return text;
  const [, sign, currency, written, unit] = parts;
  const digits = written.replace(/[^0-9]/g, (c) =>
    c === source.group ? target.group : target.decimal,
  );
  return currency && target.currency_last && !/^ [a-z]+illion/.test(rest)
    ? `${sign}${digits} ${currency}`
    : sign + currency + digits + unit;
}

/** @param {string} found @param {Rules} rules */
function date(found, { source, target, WORD }) {
  const text = found.replace(compiled(WORD, "g"), (word) => {
    const month = source.months[word] ?? source.months[`${word}.`];
    return month ? `${month}月` : "";
  });
  const [year, month, day] = ["[0-9]{4}", "[0-9]+(?=月)", "[0-9]{1,2}(?![0-9月])"].map((part) =>
    (text.match(compiled(`(?<![0-9])${part}`))?.[0] ?? "").replace(/^0+/, ""),
  );
  const template = target.dates[`${year && "y"}M${day && "d"}`][Number(month) - 1];
  return template.replace("{y}", year).replace("{d}", day);
}

/** @param {string} kind @param {string} text @param {string} rest @param {Rules} rules */
function writtenFor(kind, text, rest, rules) {
  if (kind === "number") return number(text, rest, rules);
  if (kind === "date" && /\p{L}/u.test(text)) return date(text, rules);
  if (kind === "time" && rules.target.hours_24) {
    const [hour, minute = "00"] = text.match(/[0-9]+/g) ?? [];
    return `${(Number(hour) % 12) + (/p/i.test(text) ? 12 : 0)}:${minute}`;
  }
  if (kind === "ordinal" && rules.target.ordinal_dot) return `${text.slice(0, -2)}.`;
  return narrowed(text, rules);
}

/** @param {string[]} words @param {string} before @param {Rules} rules */
function isName(words, before, rules) {
  if (compiled(`${rules.TITLE}$`).test(before)) return true;
  const rank = rules.rank[words[0].toLowerCase()];
  const opens = rank !== undefined && isTitle(words[0]) && compiled(rules.OPENING).test(before);
  if (opens && (words.length === 1 || rank < rules.COMMON)) return false;
  return words.some((word) => !(word in rules.rank));
}

/** @param {string} text @param {Rules} rules @returns {Generator<[string, number, number]>} */
function* found(text, rules) {
  const pattern = compiled(rules.spans, "g");
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [kind] = Object.entries(match.groups ?? {}).filter(([, part]) => part)[0];
    const [start, words] = [match.index, match[0].match(compiled(rules.WORD, "g")) ?? [""]];
    if (kind !== "name" || isName(words, text.slice(Math.max(0, start - 200), start), rules)) {
      yield [kind, start, pattern.lastIndex];
    } else pattern.lastIndex = start + words[0].length;
  }
}

/** @param {string} text @param {Rules} rules */
export function findSpans(text, rules) {
  /** @type {Span[]} */
  const spans = [];
  /** @type {string[]} */
  const unclosed = [];
  for (let [kind, start, end] of found(text, rules)) {
    const part = text.slice(start, end);
    const written = writtenFor(kind, part, text.slice(end, end + 12), rules);
    if (kind === "emphasis") {
      kind = unclosed.at(-1) === part || " .,;:?!".includes(text[end] ?? "") ? "close" : "open";
    }
    if (kind === "open") unclosed.push(part);
    else if (kind === "close" && !unclosed.pop()) {
      spans.unshift({ start: 0, end: 0, kind: "open", written: "" });
    } else if (["time", "ordinal"].includes(kind) || /^%.*[df]$/.test(part)) kind = "number";
    else if (["identifier", "unknown"].includes(kind)) {
      kind = /^\p{Sc}?[0-9]/u.test(part) ? "number" : "name";
    }
    spans.push({ start, end, kind, written });
  }
  const end = Math.max(text.replace(/[.?!。？！]+$/, "").length, spans.at(-1)?.end ?? 0);
  return [...spans, ...unclosed.map(() => ({ start: end, end, kind: "close", written: "" }))];
}
