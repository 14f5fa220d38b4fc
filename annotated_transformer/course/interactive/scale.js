// One query's weights as d_k grows, with and without the division by √d_k.
import {
  bar,
  button,
  circle,
  define,
  fixed,
  headings,
  html,
  label,
  line,
  picture,
  row,
  Slider,
  short,
  softmax,
  statusLine,
  sum,
} from "./kit.js";

/**
 * @typedef {object} Numbers
 * @property {number[]} sizes the values of d_k
 * @property {number} start a place in `sizes`
 * @property {number[][][]} products the dot products, by draw, size and key
 */

/** The standard deviation, as `torch.std` gives it. @param {number[]} scores */
function spread(scores) {
  const mean = sum(scores) / scores.length;
  return Math.sqrt(sum(scores.map((score) => (score - mean) ** 2)) / (scores.length - 1));
}

/** Each list of scores as dots on a line from −reach to reach.
 * @param {number[][]} lists @param {string[]} names @param {number} reach */
function numberLines(lists, names, reach) {
  const x = (/** @type {number} */ score) => 170 + (155 * score) / reach;
  const ticks = [-reach, -reach / 2, 0, reach / 2, reach];
  return lists.flatMap((scores, i) => {
    const y = 34 + 68 * i;
    return [
      label([4, y - 22], names[i], "start"),
      line([x(-reach), y], [x(reach), y], "axis"),
      ...ticks.map((tick) => line([x(tick), y - 4], [x(tick), y + 4], "axis")),
      ...ticks.map((tick) => label([x(tick), y + 17], short(tick), "small")),
      ...scores.map((score) => circle([x(score), y], 5, "score")),
    ];
  });
}

define("scale", (/** @type {Numbers} */ { sizes, start, products }, tr) => {
  let drawn = 0;
  const size = new Slider(tr("size"), { min: 0, max: sizes.length - 1, value: start }, draw);
  const again = button(tr("again"), () => {
    drawn = (drawn + 1) % products.length;
    draw();
  });
  const reach = 10 * Math.ceil(Math.max(...products.flat(2).map(Math.abs)) / 10);
  const lines = picture(340, 130, tr("lines"));
  const [body, status] = [html("tbody"), statusLine()];
  const halves = ["plain", "scaled"].map((half) =>
    html("th", { colspan: 2, scope: "col", class: "half" }, [tr(half)]),
  );
  const head = html("thead", {}, [
    html("tr", {}, [html("td"), ...halves]),
    headings(["key", "score", "weight", "score", "weight"].map((key) => tr(key))),
  ]);

  function draw() {
    const dK = sizes[size.value];
    const plain = products[drawn][size.value];
    const scaled = plain.map((product) => product / Math.sqrt(dK));
    const [sharp, soft] = [softmax(plain), softmax(scaled)];
    size.show(`${dK}`);
    body.replaceChildren(
      ...plain.map((_, i) =>
        row(`${i + 1}`, [fixed(plain[i]), bar(sharp[i]), fixed(scaled[i]), bar(soft[i])]),
      ),
    );
    const names = [
      tr("plain_spread", { spread: fixed(spread(plain)) }),
      tr("scaled_spread", { spread: fixed(spread(scaled)), root: short(Math.sqrt(dK)) }),
    ];
    lines.replaceChildren(...numberLines([plain, scaled], names, reach));
    lines.setAttribute("aria-label", [tr("lines"), ...names].join(tr("stop")));
    status.textContent = tr("status", {
      size: dK,
      plain: fixed(Math.max(...sharp)),
      scaled: fixed(Math.max(...soft)),
    });
  }

  draw();
  return [
    html("div", { class: "controls" }, [size.element, again]),
    html("div", { class: "panels" }, [lines, html("table", {}, [head, body])]),
    status,
  ];
});
