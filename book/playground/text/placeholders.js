// Placeholders for a sentence's spans, putting the spans back, and the notes on the result.
// The shipped models have learnt placeholders, so the package's stand-ins are not needed here.

import { EOS } from "../tokens.js";
import { tr } from "../words.js";
import { compiled } from "./normaliser.js";
import { splice } from "./spans.js";

/** @import { Rules, Sentence, Span, Walk } from "../messages" */

const isMark = (/** @type {Span} */ { kind }) => kind === "open" || kind === "close";

/** @param {string} text @param {Rules} rules */
export const visible = (text, { names }) => text.replace(/\p{Cc}/gu, (c) => names[c] ?? "");

/** What the model reads, and each span's placeholder. @param {Sentence} sentence @param {Rules} rules */
export function protect({ text, spans, wordless }, rules) {
  /** @type {Record<string, number>} */
  const used = {};
  /** @type {number[]} */
  const unclosed = [];
  const slots = spans.map((span) => {
    const kind = span.kind === "code" ? "name" : span.kind;
    const turn = (kind === "close" ? unclosed.pop() : used[kind]) ?? 0;
    used[kind] = turn + 1;
    if (kind === "open") unclosed.push(turn);
    return rules.PLACEHOLDERS[kind][turn % rules.PLACEHOLDERS[kind].length];
  });
  return { text: wordless ? "" : splice(text, spans, (_, i) => slots[i]), slots };
}

/** @param {string} text @param {number} count @param {Rules} rules */
function nested(text, count, { PLACEHOLDERS: { open, close } }) {
  const pairs = open.map((mark, i) => mark[0] + close[i]);
  let marks = [...text].filter((c) => pairs.join("").includes(c)).join("");
  const whole = marks.length === 2 * count;
  for (let turn = 0; turn < count; turn++)
    for (const pair of pairs) marks = marks.replaceAll(pair, "");
  return whole && !marks;
}

/** @param {Sentence} sentence @param {string[]} slots @param {string} written @param {Rules} rules */
export function restore(sentence, slots, written, rules) {
  const { before, after, spans } = sentence;
  if (sentence.wordless) {
    return {
      text: before + splice(sentence.text, spans, (span) => span.written) + after,
      lost: [],
    };
  }
  let text = sentence.closes ? written : written.replace(/[.?!。？！,]+$/, "");
  if (!sentence.opens && rules.lower_case.includes(text.split(/[ ,]/)[0].toLowerCase())) {
    text = text[0].toLowerCase() + text.slice(1);
  }
  const marks = spans.filter(isMark).map((span) => span.written);
  const crossed = marks.length > 0 && !nested(text, marks.length / 2, rules);
  const waiting = spans.map((span, i) => [
    slots[i][0],
    crossed && isMark(span) ? "" : span.written,
  ]);
  text = text.replace(
    compiled(slots.map((slot) => slot.replace(" ", " ?")).join("|") || "(?!)", "g"),
    (found) => {
      const place = waiting.findIndex(([placeholder]) => placeholder === found[0]);
      return place < 0 ? "" : waiting.splice(place, 1)[0][1];
    },
  );
  const added = waiting.map(([, span]) => span).filter(Boolean);
  if (crossed && /[^()[\]]/.test(marks.join(""))) text = marks[0] + text + marks.slice(1).join("");
  text = [text, ...added]
    .join(" ")
    .replace(/\p{Cc}/gu, "")
    .trim();
  if (spans.length) text = text.replace(/ {2,}/g, " ");
  return {
    text: (before + text + after).trim(),
    lost: crossed ? [...added, marks.join("")] : added,
  };
}

/** @param {Sentence} sentence @param {Walk | null} walk @param {string[]} lost @param {Rules} rules */
export function notes({ text }, walk, lost, rules) {
  const letters = [...new Set(text.match(compiled(rules.foreign, "g")))].slice(0, 10).join("");
  const misread = !rules.latin && /\p{L}/u.test(text) && !/[\u4e00-\u9fff]/.test(text);
  return [
    letters &&
      tr("the model has never seen the script of {letters}, and cannot translate it", { letters }),
    !letters &&
      misread &&
      tr("the model reads {lang}, and this is not in that language's script", { lang: rules.lang }),
    walk && !walk.translation && tr("the model wrote nothing for a sentence"),
    lost.length &&
      tr("the model lost {spans}", { spans: [...lost.join(", ")].slice(0, 60).join("") }),
    walk &&
      walk.targetIds.at(-1) !== EOS &&
      tr("the translation is cut off, at the limit of {count} subwords", {
        count: walk.targetIds.length,
      }),
  ]
    .filter((note) => typeof note === "string" && note !== "")
    .map(String);
}
