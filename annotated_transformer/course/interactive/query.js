// A query that moves among the keys, and the mix of values that it gets.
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
  svg,
} from "./kit.js";

/** @typedef {{tokens: string[], keys: number[][], values: number[][], start: number[]}} Numbers */

const [WIDTH, HEIGHT] = [340, 250];
const REACH = [4, 3]; // of the query, along each axis
/** @type {Record<string, number[]>} */
const ARROWS = {
  ArrowLeft: [-0.5, 0],
  ArrowRight: [0.5, 0],
  ArrowUp: [0, 0.5],
  ArrowDown: [0, -0.5],
};

/** @param {number[]} vector */
function written(vector, number = short) {
  return `(${vector.map((value) => number(value)).join(", ")})`;
}

/** Squared paper that has room for some points. */
class Plane {
  /** @param {number[][]} points @param {string} description */
  constructor(points, description) {
    const [left, bottom] = [0, 1].map((i) => Math.min(0, ...points.map((point) => point[i])));
    const [right, top] = [0, 1].map((i) => Math.max(0, ...points.map((point) => point[i])));
    this.middle = [(left + right) / 2, (bottom + top) / 2];
    this.unit = Math.min((WIDTH - 40) / (right - left), (HEIGHT - 40) / (top - bottom));
    this.element = picture(WIDTH, HEIGHT, description);
    for (let x = Math.ceil(left); x <= right; x++) this.rule([x, bottom], [x, top], x);
    for (let y = Math.ceil(bottom); y <= top; y++) this.rule([left, y], [right, y], y);
  }

  /** @param {number[]} from @param {number[]} to @param {number} at */
  rule(from, to, at) {
    this.element.append(line(this.place(from), this.place(to), at ? "grid" : "axis"));
  }

  /** Where a point is drawn, or so many pixels below that. @param {number[]} point */
  place([x, y], below = 0) {
    const { unit, middle } = this;
    return [WIDTH / 2 + unit * (x - middle[0]), HEIGHT / 2 - unit * (y - middle[1]) + below];
  }

  /** @param {MouseEvent} event */
  pointAt({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    const unit = (this.unit * box.width) / WIDTH;
    return [
      this.middle[0] + (clientX - box.x - box.width / 2) / unit,
      this.middle[1] - (clientY - box.y - box.height / 2) / unit,
    ];
  }

  /** @param {number[]} vector @param {string} look */
  arrow(vector, look) {
    const length = this.unit * Math.hypot(...vector);
    const turn = (-180 / Math.PI) * Math.atan2(vector[1], vector[0]);
    const head = Math.min(10, length);
    const d = `M0 0H${length - head}v${head / 2.5}L${length} 0l${-head} ${-head / 2.5}V0`;
    const transform = `translate(${this.place([0, 0])}) rotate(${turn})`;
    return svg("path", { d, transform, class: `${look} arrow` });
  }
}

define("query", (/** @type {Numbers} */ { tokens, keys, values, start }, tr) => {
  const sliders = ["across", "up"].map((name, i) => {
    const range = { min: -REACH[i], max: REACH[i], step: 0.1, value: start[i] };
    return new Slider(tr(name), range, draw);
  });
  const asked = new Plane([REACH, REACH.map((reach) => -reach)], tr("keys_picture"));
  const answered = new Plane(values, tr("values_picture"));
  const [pointer, threads, mixed] = [svg("g"), svg("g"), svg("g")];
  const corners = values.map((value) => answered.place(value)).join(" ");
  asked.element.append(
    ...keys.map((key) => asked.arrow(key, "k")),
    pointer,
    ...keys.map((key, i) => label(asked.place(key, key[1] > 0 ? -12 : 22), tokens[i], "k named")),
  );
  answered.element.append(
    svg("polygon", { points: corners, class: "v between" }),
    threads,
    ...values.map((value) => circle(answered.place(value), 5, "v dot")),
    ...values.flatMap((value, i) => {
      const [x, y] = answered.place(value);
      const beside = x + (x < WIDTH / 2 ? -36 : 36);
      const lines = [tokens[i], written(value)];
      return lines.map((text, j) => label([beside, y - 8 + 16 * j], text, "v named"));
    }),
    mixed,
  );
  const grip = html("div", {
    class: "grip q",
    tabindex: 0,
    role: "application",
    "aria-label": tr("grip"),
  });
  const [body, status] = [html("tbody"), statusLine()];
  const names = ["token", "key", "product", "scaled", "weight"].map((key) => tr(key));

  function draw() {
    const query = sliders.map((slider) => slider.value);
    const products = keys.map((key) => sum(key.map((value, i) => value * query[i])));
    const scores = products.map((product) => product / Math.sqrt(query.length));
    const weights = softmax(scores);
    const mix = values[0].map((_, i) => sum(values.map((value, j) => weights[j] * value[i])));
    for (const slider of sliders) slider.show(short(slider.value));

    const [x, y] = asked.place(query);
    grip.style.left = `${(100 * x) / WIDTH}%`;
    grip.style.top = `${(100 * y) / HEIGHT}%`;
    const beside = [x + (query[0] < 0 ? -14 : 14), y + (query[1] < 0 ? 20 : -20)];
    pointer.replaceChildren(asked.arrow(query, "q"), label(beside, "q", "q named"));
    threads.replaceChildren(
      ...values.map((value, i) =>
        line(answered.place(mix), answered.place(value), "v thread", {
          "stroke-width": 0.5 + 7 * weights[i],
        }),
      ),
    );
    mixed.replaceChildren(circle(answered.place(mix), 6, "ink"));
    body.replaceChildren(
      ...keys.map((key, i) =>
        row(tokens[i], [written(key), short(products[i]), fixed(scores[i]), bar(weights[i])]),
      ),
    );
    const terms = values.map((value, i) => `${fixed(weights[i])} × ${written(value)}`);
    const whole = (/** @type {string} */ text) => text.replaceAll(" ", "\u00a0");
    status.textContent = tr("status", {
      terms: terms.map(whole).join(" + "),
      mix: whole(written(mix, fixed)),
    });
  }

  /** @param {number[]} query */
  function moveTo(query) {
    for (const [i, slider] of sliders.entries()) slider.value = query[i];
    draw();
  }

  // Only the grip takes a drag, so that a finger anywhere else still scrolls the page.
  grip.onpointerdown = (event) => grip.setPointerCapture(event.pointerId);
  grip.onpointermove = (event) => {
    if (grip.hasPointerCapture(event.pointerId)) moveTo(asked.pointAt(event));
  };
  asked.element.onclick = (event) => moveTo(asked.pointAt(event));
  grip.onkeydown = (event) => {
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo(sliders.map((slider, i) => slider.value + step[i]));
  };

  draw();
  const titled = (/** @type {string} */ title, /** @type {Element[]} */ parts) =>
    html("div", {}, [html("p", {}, [tr(title)]), html("div", { class: "plane" }, parts)]);
  return [
    html("div", { class: "controls" }, [
      ...sliders.map((slider) => slider.element),
      button(tr("reset"), () => moveTo(start)),
    ]),
    html("div", { class: "panels" }, [
      titled("keys", [asked.element, grip]),
      html("div", { class: "wide" }, [
        html("table", {}, [html("thead", {}, [headings(names)]), body]),
        status,
      ]),
      titled("values", [answered.element]),
    ]),
  ];
});
