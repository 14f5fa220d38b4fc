// The running example's whole pass. It is worked out here number by number, forwards and then
// backwards, so that each number knows what made it and what uses it.
import { button, define, fixed, html, short, statusLine, sum } from "./kit.js";

/**
 * @typedef {object} Numbers
 * @property {string[]} vocabulary
 * @property {number[]} source ids
 * @property {number[]} target ids
 * @property {number[]} labels ids
 * @property {number[][]} positions
 * @property {Record<string, number[][]>} weights each laid out for x @ W
 */
/** @typedef {(Scalar | string)[]} Formula */
/** @typedef {Scalar[][]} Matrix */
/** @typedef {import("./kit.js").Translate} Translate */

class Scalar {
  /** @param {number} value @param {Formula} formula @param {[Scalar, number][]} derivatives by each input */
  constructor(value, formula = [], derivatives = []) {
    this.value = value;
    this.formula = formula;
    /** @type {[Scalar, number][]} each number that was made from this one, with its derivative by it */
    this.uses = [];
    for (const [input, derivative] of derivatives) input.uses.push([this, derivative]);
    /** @type {number | undefined} */
    this.found = undefined;
  }

  /** The chain rule. @returns {number} */
  get gradient() {
    this.found ??= sum(this.uses.map(([later, derivative]) => later.gradient * derivative));
    return this.found;
  }
}

/** @param {Formula[]} terms @returns {Formula} */
const added = (terms) => terms.flatMap((term, i) => (i ? [" + ", ...term] : term));
/** @param {Scalar[]} inputs @param {(input: Scalar) => number} by @returns {[Scalar, number][]} */
const each = (inputs, by) => inputs.map((input) => [input, by(input)]);
/** @param {Matrix} x */
const transposed = (x) => x[0].map((_, j) => x.map((row) => row[j]));
/** @param {Matrix} x @param {(one: Scalar, i: number, j: number) => Scalar} make */
const mapped = (x, make) => x.map((row, i) => row.map((one, j) => make(one, i, j)));

/** @param {Scalar[]} a @param {Scalar[]} b */
function dot(a, b, scaled = false) {
  const [by, terms] = [scaled ? Math.SQRT1_2 : 1, added(a.map((x, i) => [x, " × ", b[i]]))];
  return new Scalar(
    by * sum(a.map((x, i) => x.value * b[i].value)),
    scaled ? ["(", ...terms, ") ÷ √2"] : terms,
    a.flatMap((x, i) => [...each([x], () => by * b[i].value), ...each([b[i]], () => by * x.value)]),
  );
}

/** @param {Matrix} x @param {Matrix} w */
const product = (x, w) => x.map((row) => transposed(w).map((column) => dot(row, column)));

/** @param {Scalar[]} row */
function mean(row) {
  const formula = ["(", ...added(row.map((x) => [x])), `) ÷ ${row.length}`];
  const derivatives = each(row, () => 1 / row.length);
  return new Scalar(sum(row.map((x) => x.value)) / row.length, formula, derivatives);
}

/** The standard deviation, with layer norm's ε. @param {Scalar[]} row @param {Scalar} middle */
function deviation(row, middle) {
  const value = Math.sqrt(sum(row.map((x) => (x.value - middle.value) ** 2)) / row.length + 1e-5);
  const squares = added(row.map((x) => ["(", x, " − ", middle, ")²"]));
  const derivatives = each(row, (x) => (x.value - middle.value) / row.length / value);
  return new Scalar(
    value,
    ["√((", ...squares, `) ÷ ${row.length})`],
    [...derivatives, [middle, 0]],
  );
}

/** @param {Scalar[]} row */
function weigh(row) {
  const seen = row.filter((score) => score.value > -Infinity);
  const total = sum(seen.map((score) => Math.exp(score.value)));
  const share = (/** @type {Scalar} */ score) => Math.exp(score.value) / total;
  const below = added(seen.map((score) => ["exp(", score, ")"]));
  return row.map((own) => {
    const derivatives = each(seen, (score) => share(own) * (Number(score === own) - share(score)));
    return new Scalar(share(own), ["exp(", own, ") ÷ (", ...below, ")"], derivatives);
  });
}

/**
 * @typedef {object} Table
 * @property {string} id its stage and its name
 * @property {string} stage
 * @property {string} name
 * @property {Matrix} cells
 * @property {string[]} rows
 * @property {string[]} columns
 */

/** Every table of the pass, in the order in which it is made. @param {Numbers} numbers @param {Translate} tr */
function forward({ vocabulary, source, target, labels, positions, weights }, tr) {
  /** @type {Table[]} */
  const tables = [];
  let stage = "input";
  const counted = (/** @type {unknown[]} */ list) => list.map((_, i) => `${i}`);
  /** @param {string} name @param {Matrix} cells */
  function keep(name, cells, rows = counted(cells), columns = counted(cells[0])) {
    tables.push({ id: `${stage}.${name}`, stage, name, cells, rows, columns });
    return cells;
  }
  const given = (/** @type {number[][]} */ x) => x.map((row) => row.map((v) => new Scalar(v)));
  const weight = (/** @type {string} */ name) => keep(name, given(weights[`${stage}.${name}`]));

  /** @param {Matrix} x @param {Matrix} change @param {string[]} words */
  function addNorm(x, change, words) {
    keep("output", change, words);
    const total = mapped(x, (a, i, j) => {
      const b = change[i][j];
      return new Scalar(
        a.value + b.value,
        [a, " + ", b],
        each([a, b], () => 1),
      );
    });
    const means = keep("sum", total, words).map(mean);
    const both = total.map((row, i) => [means[i], deviation(row, means[i])]);
    keep("statistics", both, words, ["μ", "σ"]);
    const normed = mapped(total, (one, i) => {
      const [mu, sigma] = both[i];
      const value = (one.value - mu.value) / sigma.value;
      const derivatives = each(
        [one, mu, sigma],
        (by) => (by === one ? 1 : by === mu ? -1 : -value) / sigma.value,
      );
      return new Scalar(value, ["(", one, " − ", mu, ") ÷ ", sigma], derivatives);
    });
    return keep("norm", normed, words);
  }

  /** @param {string} name @param {Matrix} x @param {string[]} asking @param {Matrix} context @param {string[]} asked */
  function attention(name, x, asking, context, asked, causal = false) {
    stage = name;
    const q = keep("q", product(x, weight("w_q")), asking);
    const k = keep("k", product(context, weight("w_k")), asked);
    const v = keep("v", product(context, weight("w_v")), asked);
    const heads = [0, 1].map((head) => {
      const half = (/** @type {Scalar[]} */ row) => row.slice(2 * head, 2 * head + 2);
      const scores = q.map((query, i) =>
        k.map((key, j) =>
          causal && j > i ? new Scalar(-Infinity) : dot(half(query), half(key), true),
        ),
      );
      keep(head ? "scores_1" : "scores_0", scores, asking, asked);
      const weights = keep(head ? "weights_1" : "weights_0", scores.map(weigh), asking, asked);
      return product(weights, v.map(half));
    });
    const joined = keep(
      "heads",
      heads[0].map((row, i) => [...row, ...heads[1][i]]),
      asking,
    );
    return addNorm(x, product(joined, weight("w_o")), asking);
  }

  /** @param {string} name @param {Matrix} x @param {string[]} words */
  function feedForward(name, x, words) {
    stage = name;
    const hidden = keep("hidden", product(x, weight("w_1")), words);
    const cut = mapped(
      hidden,
      (h) => new Scalar(Math.max(0, h.value), ["max(0, ", h, ")"], [[h, Number(h.value > 0)]]),
    );
    return addNorm(x, product(keep("relu", cut, words), weight("w_2")), words);
  }

  const table = keep("table", given(weights["input.table"]), vocabulary);
  const places = keep("positions", given(positions));
  const [english, german] = [source, target].map((ids) => ids.map((id) => vocabulary[id]));
  const embed = (/** @type {number[]} */ ids) =>
    mapped(
      ids.map((id) => table[id]),
      (e, i, j) => {
        const p = places[i][j];
        return new Scalar(
          2 * e.value + p.value,
          ["2 × ", e, " + ", p],
          [
            [e, 2],
            [p, 1],
          ],
        );
      },
    );
  let [x, y] = [keep("x", embed(source), english), keep("y", embed(target), german)];
  x = feedForward("encoder_feed", attention("encoder_self", x, english, x, english), english);
  y = attention("decoder_self", y, german, y, german, true);
  y = feedForward("decoder_feed", attention("decoder_cross", y, german, x, english), german);
  stage = "end";
  const logits = product(y, transposed(table)); // it is drawn on its side, to fit a phone
  const p = logits.map(weigh);
  keep("logits", transposed(logits), vocabulary, german);
  keep("probabilities", transposed(p), vocabulary, german);
  const nll = p.map((row, i) => {
    const right = row[labels[i]];
    return new Scalar(-Math.log(right.value), ["−log(", right, ")"], [[right, -1 / right.value]]);
  });
  keep(
    "nll",
    nll.map((one) => [one]),
    labels.map((id) => vocabulary[id]),
    [tr("value")],
  );
  keep("loss", [[mean(nll)]], ["L"], [tr("value")])[0][0].found = 1;
  return tables;
}

/** @param {number} value */
const written = (value) => (value === -Infinity ? "−∞" : short(value));

define("pass", (/** @type {Numbers} */ numbers, tr) => {
  const tables = forward(numbers, tr);
  /** @type {Map<Scalar, {t: number, i: number, j: number, name: string, element: HTMLElement}>} */
  const places = new Map();
  const placeOf = (/** @type {Scalar} */ one) => places.get(one) ?? [...places.values()][0];
  /** @type {Scalar[]} */
  const trail = [];

  const pane = html("div", { class: "pane" });
  tables.forEach(({ id, stage, name, cells, rows, columns }, t) => {
    if (stage !== tables[t - 1]?.stage) pane.append(html("p", { class: "stage" }, [tr(stage)]));
    const head = html("tr", {}, [
      html("td"),
      ...columns.map((text) => html("th", { scope: "col" }, [text])),
    ]);
    const body = cells.map((line, i) => {
      const made = line.map((one, j) => {
        const element = html("td", { role: "gridcell", tabindex: -1 });
        element.onclick = () => choose(one, true);
        const where = { stage: tr(stage), table: tr(name), row: rows[i], column: columns[j] };
        places.set(one, { t, i, j, name: tr("place", where), element });
        return element;
      });
      return html("tr", {}, [html("th", { scope: "row" }, [rows[i]]), ...made]);
    });
    const look = {
      role: "grid",
      "data-name": id,
      class: name.match(/^(?:w_)?([qkv])$/)?.[1] ?? "",
    };
    pane.append(html("table", look, [html("caption", {}, [tr(name)]), head, ...body]));
  });

  const gradients = html("input", { type: "checkbox" });
  const back = button(tr("back"), () => trail.length > 1 && choose(trail.splice(-2)[0], false));
  const [title, made, used] = [
    statusLine(),
    html("p", { class: "made" }),
    html("p", { class: "used" }),
  ];

  function fill() {
    for (const [one, { element }] of places)
      element.textContent = gradients.checked ? fixed(one.gradient, 3) : written(one.value);
  }

  /** A number in a sum, which leads to its own place. @param {Scalar} one @param {string} text */
  function link(one, text) {
    const result = button(text, () => choose(one, true));
    result.title = placeOf(one).name;
    result.setAttribute("aria-label", `${text}, ${result.title}`);
    return result;
  }

  /** @param {Scalar} one @param {boolean} focus */
  function choose(one, focus) {
    if (trail.at(-1) !== one) trail.push(one);
    const later = one.uses.map(([use]) => use);
    for (const [other, { element }] of places) {
      element.className = one.formula.includes(other)
        ? "input"
        : later.includes(other)
          ? "use"
          : "";
      element.tabIndex = other === one ? 0 : -1;
      element.setAttribute("aria-selected", `${other === one}`);
    }
    const { name, element } = placeOf(one);
    title.replaceChildren(html("b", {}, [name]));
    const parts = one.formula.map((part) =>
      typeof part === "string" ? part : link(part, written(part.value)),
    );
    const origin = parts.length
      ? [" = ", ...parts]
      : [" ", tr(one.value === -Infinity ? "masked" : "given")];
    made.replaceChildren(
      tr("made"),
      " ",
      html("span", {}, [html("b", {}, [written(one.value)]), ...origin]),
    );
    const terms = one.uses.flatMap(([use, derivative], n) => [
      n ? " + " : " = ",
      link(use, fixed(use.gradient, 3)),
      ` × ${fixed(derivative, 3)}`,
    ]);
    used.replaceChildren(
      tr("used"),
      " ",
      html("span", {}, [html("b", {}, [fixed(one.gradient, 3)]), ...terms]),
    );
    back.setAttribute("aria-disabled", `${trail.length < 2}`);
    const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom)
      pane.scrollTop += inner.top - outer.top - outer.height / 2;
    if (focus) element.focus({ preventScroll: true });
  }

  pane.onkeydown = (event) => {
    const { t, i, j } = placeOf(trail[trail.length - 1]);
    const first = (/** @type {number} */ table) => tables.at(table % tables.length)?.cells[0][0];
    const { cells } = tables[t];
    /** @type {Record<string, Scalar | undefined>} */
    const moves = {
      ArrowLeft: cells[i][j - 1] ?? first(t - 1),
      ArrowRight: cells[i][j + 1] ?? first(t + 1),
      ArrowUp: cells[i - 1]?.[j] ?? first(t - 1),
      ArrowDown: cells[i + 1]?.[j] ?? first(t + 1),
      PageUp: first(t - 1),
      PageDown: first(t + 1),
      Home: first(0),
      End: first(-1),
    };
    const next = moves[event.key];
    if (!next) return;
    event.preventDefault();
    choose(next, true);
  };

  gradients.onchange = fill;
  fill();
  const loss = tables[tables.length - 1].cells[0][0];
  choose(loss, false);
  // Its place can be scrolled to only once the figure is laid out.
  const laidOut = new ResizeObserver(
    () => pane.offsetHeight && choose(trail[trail.length - 1], false),
  );
  laidOut.observe(pane);
  const controls = html("div", { class: "controls" }, [
    back,
    html("label", {}, [gradients, " ", tr("gradients")]),
  ]);
  return [controls, pane, html("div", { class: "sums" }, [title, made, used])];
});
