// A beam search, one step at a time: a tree that grows downwards, and the sums of its last row.
import {
  button,
  define,
  fixed,
  headings,
  html,
  label,
  line,
  picture,
  row,
  Slider,
  statusLine,
  svg,
} from "./kit.js";

/**
 * @typedef {object} Candidate as in data.py
 * @property {string[]} words
 * @property {number} p of its last word
 * @property {number} log_p of all its words
 * @property {"kept" | "finished" | "dropped"} fate
 * @property {number} x its place in its row of the tree, from 0 to 1
 *
 * @typedef {object} Numbers
 * @property {Candidate[][][]} searches by beam size from 1, and by step
 * @property {number} start a beam size
 * @property {number} alpha
 * @property {number[]} penalties lp(Y), by length
 */

const [WIDTH, ROW] = [340, 56];
const BOX = { width: 54, height: 34 };

/** @param {number} x @param {number} step */
function place(x, step) {
  return [WIDTH * x, BOX.height / 2 + ROW * step - 8];
}

/** @param {Candidate} candidate @param {Candidate[]} before the candidates of the step before */
function parentOf({ words }, before = []) {
  return before.find((other) => other.words.every((word, i) => word === words[i]));
}

/** @param {Candidate} candidate @param {Candidate | undefined} parent */
function node({ words, log_p, fate, x }, parent) {
  const [left, top] = place(parent?.x ?? 0.5, words.length - 1);
  const [across, down] = place(x, words.length);
  const half = BOX.height / 2;
  return svg("g", { class: `node ${fate}` }, [
    line([left, top + (parent ? half : 9)], [across, down - half], ""),
    svg("rect", { x: across - BOX.width / 2, y: down - half, ...BOX, rx: 5 }),
    label([across, down - 7], words[words.length - 1]),
    label([across, down + 8], fixed(log_p)),
  ]);
}

/** To three digits that count, without the zeros at the end. @param {number} p */
function probability(p) {
  return `${Number(p.toPrecision(3))}`;
}

/** @param {Candidate} candidate */
function sentence({ words }) {
  return words.join(" ");
}

define("beam", (/** @type {Numbers} */ { searches, start, alpha, penalties }, tr) => {
  let step = 1;
  const size = new Slider(tr("size"), { min: 1, max: searches.length, value: start }, () => go(0));
  const [back, next] = [button(tr("back"), () => go(-1)), button(tr("next"), () => go(1))];
  const penalised = html("input", { type: "checkbox", checked: "" });
  penalised.onchange = () => go(0);
  const tree = picture(WIDTH, ROW, tr("tree"));
  const [candidates, finished] = [html("tbody"), html("tbody")];
  const [counter, caption, status] = [html("b"), html("caption"), statusLine()];

  /** @param {Candidate} candidate */
  function candidateRow(candidate) {
    const { p, log_p, fate } = candidate;
    const before = Math.exp(log_p) / p;
    const product = step > 1 ? `${probability(before)} × ${p}` : `${p}`;
    const verdict = html("td", { class: `fate ${fate}` }, [tr(fate)]);
    return row(sentence(candidate), [product, fixed(log_p), verdict]);
  }

  /** @param {Candidate[]} all those of every step so far */
  function rank(all) {
    const scored = all
      .filter(({ fate }) => fate === "finished")
      .map((candidate) => {
        const penalty = penalised.checked ? penalties[candidate.words.length] : 1;
        return { ...candidate, penalty, score: candidate.log_p / penalty };
      });
    return scored.sort((a, b) => b.score - a.score);
  }

  /** @param {number} by so many steps, if there are any */
  function go(by) {
    const search = searches[size.value - 1];
    step = Math.min(Math.max(step + by, 1), search.length);
    const steps = search.slice(0, step);
    const [latest, ranked] = [steps[step - 1], rank(steps.flat())];
    size.show(`${size.value}`);
    // A button that is `disabled` would lose the keyboard's focus.
    back.setAttribute("aria-disabled", `${step === 1}`);
    next.setAttribute("aria-disabled", `${step === search.length}`);
    counter.textContent = tr("step", { step, steps: search.length });
    caption.textContent = tr("candidates", { step });
    tree.setAttribute("viewBox", `0 0 ${WIDTH} ${ROW * step + BOX.height}`);
    tree.replaceChildren(
      label(place(0.5, 0), "BOS"),
      ...steps.flatMap((made, i) => made.map((one) => node(one, parentOf(one, steps[i - 1])))),
    );
    candidates.replaceChildren(...[...latest].sort((a, b) => b.log_p - a.log_p).map(candidateRow));
    finished.replaceChildren(
      ...ranked.map((one) =>
        row(sentence(one), [fixed(one.log_p), fixed(one.penalty), fixed(one.score)]),
      ),
    );
    results.hidden = ranked.length === 0;
    const beam = latest.filter(({ fate }) => fate === "kept");
    if (step < search.length) {
      status.textContent = tr("beam", { step, beam: beam.map(sentence).join(tr("comma")) });
    } else {
      const best = tr("best", { best: sentence(ranked[0]), score: fixed(ranked[0].score) });
      const reason = tr(beam.length ? "behind" : "empty", { size: size.value });
      status.textContent = tr("both", { first: reason, second: best });
    }
  }

  const head = (/** @type {string[]} */ keys) =>
    html("thead", {}, [headings(keys.map((key) => tr(key)))]);
  const results = html("div", {}, [
    html("table", { class: "results" }, [
      html("caption", {}, [tr("results")]),
      head(["hypothesis", "log_p", "penalty", "score"]),
      finished,
    ]),
    html("label", { class: "tick" }, [penalised, tr("penalised", { alpha })]),
  ]);
  go(0);
  return [
    html("div", { class: "controls" }, [back, next, counter, size.element]),
    html("div", { class: "panels from-the-top" }, [
      tree,
      html("div", {}, [
        html("table", { class: "candidates" }, [
          caption,
          head(["hypothesis", "p", "log_p", "fate"]),
          candidates,
        ]),
        results,
        status,
      ]),
    ]),
  ];
});
