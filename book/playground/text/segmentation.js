// Cutting a line into sentences, a long one into clauses, and taking off what surrounds each.

import { compiled, isLower, isUpper, normalise, truecase } from "./normaliser.js";
import { findSpans, narrowed, splice } from "./spans.js";

/** @import { Rules, Sentence, Span } from "../messages" */

/** @param {RegExpExecArray} found @param {Rules} rules */
function endsSentence({ input, index, groups = {} }, rules) {
  const { stop, closers, gap, next: word } = groups;
  const before = input.slice(Math.max(0, index - 20), index);
  if (!gap) return /[。！？】]$/.test(stop);
  if (isLower(word[0]) && (closers || stop.length > 1)) return false;
  if (stop !== "." || closers) return true;
  if (compiled(rules.NEVER_LAST).test(before)) return false;
  const ordinal = rules.source.ordinal_dot && compiled(rules.DAY).test(before);
  if (ordinal || compiled(rules.ABBREVIATION).test(before)) {
    const usual = rules.usual[word.toLowerCase()] ?? "";
    const common = !/(\p{Lu}|St)$/u.test(before) || rules.rank[usual] < 300;
    return word === "I" || (isUpper(word[0]) && isLower(usual) && common);
  }
  const last = before.replace(/.*\P{L}/u, "").toLowerCase();
  if (isLower(word[0])) return last.length > 4 || last in rules.usual;
  return !(last === "no" && /^[0-9]/.test(word));
}

/** @param {string} line @param {Rules} rules */
function sentences(line, rules) {
  const ends = [...line.matchAll(compiled(`${rules.kept}|${rules.STOP}`, "g"))]
    .filter((found) => found.groups?.stop && endsSentence(found, rules))
    .map((found) => found.index + found[0].length);
  return [0, ...ends].map((start, i) => line.slice(start, ends[i]).trim());
}

/** @param {string} text @param {string} masked @param {Rules} rules @returns {string[]} */
function clauses(text, masked, rules) {
  if (text.length <= 0.6 * rules.longest) return [text];
  const middle = Math.floor(text.length / 2);
  const gaps = [
    ...masked.slice(0, Math.min(text.length - 1, middle + 200)).matchAll(compiled(rules.GAP, "g")),
  ]
    .filter(({ index }) => index >= Math.max(1, middle - 200))
    .map(({ 0: gap, 1: comma, index }) => {
      const end = index + gap.length;
      const words = [masked.slice(0, index).replace(/.* /, ""), masked.slice(end).split(" ")[0]];
      const [left, right] = words.map((word) => rules.rank[word] < 100);
      const bonus = comma ? 0.35 : 0.15 * Number(right && !left);
      return { end, cost: Math.abs(end / text.length - 0.5) - bonus };
    });
  if (!gaps.length) return [text];
  const { end } = gaps.reduce((best, gap) => (gap.cost < best.cost ? gap : best));
  return [
    ...clauses(text.slice(0, end), masked.slice(0, end), rules),
    ...clauses(text.slice(end), masked.slice(end), rules),
  ];
}

/** @param {Span[]} spans @param {string} text */
function encloses(spans, text) {
  let depth = 0;
  const depths = spans.map(({ kind }) => {
    depth += Number(kind === "open") - Number(kind === "close");
    return depth;
  });
  if (depths[0] !== 1 || !depths.slice(0, -1).every(Boolean) || spans[0].start) return false;
  const { start, end } = spans[spans.length - 1];
  return end === text.length || start === end;
}

/** @param {string} text @param {Rules} rules */
function withoutEmoji(text, rules) {
  let taken = "";
  const pattern = compiled(`( ?(?:${rules.carried}))|${rules.kept}`, "g");
  const rest = text.replace(pattern, (found, emoji, at) => {
    taken += emoji ?? "";
    return emoji ? " ".repeat(Number(/^[\p{L}\p{N}]/u.test(text.slice(at + found.length)))) : found;
  });
  return [rest.trim(), taken];
}

/** @param {string} part @param {Rules} rules @param {boolean} opens @param {boolean} closes
 * @returns {Sentence} */
function takenApart(part, rules, opens, closes) {
  const comma = closes ? "" : (part.match(compiled(rules.CLAUSE_END))?.[0] ?? "");
  let [before, text] = ["", part.slice(0, part.length - comma.length)];
  let after = narrowed(comma.trimEnd(), rules);
  /** @type {Span[]} */
  let spans = [];
  for (let turn = 0; turn < 9; turn++) {
    const edge = compiled(`^(?:(?:${rules.carried}${opens ? `|${rules.BULLET}` : ""}) ?)*`);
    const lead = text.match(edge)?.[0] ?? "";
    const [rest, emoji] = withoutEmoji(text.slice(lead.length), rules);
    [before, text, after] = [before + lead, rest, emoji + after];
    for (const [left, right] of rules.QUOTE_PAIRS) {
      if (text.startsWith(left) && !text.slice(1).includes(right)) {
        [before, text] = [before + left, text.slice(1)];
      } else if (text.endsWith(right) && !text.slice(0, -1).includes(left)) {
        [text, after] = [text.slice(0, -1), right + after];
      }
    }
    spans = findSpans(text, rules);
    if (!encloses(spans, text)) break;
    const [first, last] = [spans[0], spans[spans.length - 1]];
    [before, after] = [before + first.written, last.written + after];
    [text, spans] = [text.slice(first.end, last.written ? last.start : undefined).trim(), []];
  }
  const wordless = !/\p{L}/u.test(splice(text, spans, () => ""));
  return { before, text, after, spans, opens, closes, wordless };
}

/** @param {string} line @param {Rules} rules @returns {Sentence[]} */
export function segment(line, rules) {
  const text = normalise(line, rules);
  const words = text.replace(compiled(`${rules.kept}|${rules.carried}`, "g"), "");
  if (compiled(rules.CUE).test(text) || !/\p{L}/u.test(words)) {
    const before = line.replace(/[\p{Cc}\u2028\u2029\ufeff]+/gu, " ").trim();
    return [{ before, text: "", after: "", spans: [], opens: true, closes: true, wordless: true }];
  }
  return sentences(text, rules).flatMap((whole) => {
    let parts = [whole];
    if (whole.length > rules.longest) {
      const hidden = (/** @type {Span} */ { start, end }) => "x".repeat(end - start);
      parts = clauses(whole, splice(whole, findSpans(whole, rules), hidden), rules);
    }
    return parts.map((part, i, all) =>
      takenApart(truecase(part, rules), rules, i === 0, i === all.length - 1),
    );
  });
}
