// A position's row of the encoding: each pair of columns is a clock's hand, and two waves.
import {
  circle,
  define,
  fixed,
  headings,
  html,
  label,
  line,
  picture,
  Slider,
  statusLine,
  svg,
} from "./kit.js";

/** @typedef {{start: number, last: number, wavelengths: number[]}} Numbers */

const [RADIUS, CENTRE, MIDDLE] = [30, 36, 54]; // of a clock
const [LEFT, RIGHT] = [82, 254]; // of the waves beside it
const WAVES = Object.entries({ sin: Math.sin, cos: Math.cos });

/** A hand that starts at twelve o'clock has its tip at (sin, cos). @param {number} angle */
function clock(angle) {
  const [x, y] = [CENTRE + RADIUS * Math.sin(angle), MIDDLE - RADIUS * Math.cos(angle)];
  return [
    circle([CENTRE, MIDDLE], RADIUS, "axis"),
    line([CENTRE - RADIUS, MIDDLE], [CENTRE + RADIUS, MIDDLE], "grid"),
    line([CENTRE, MIDDLE - RADIUS], [CENTRE, MIDDLE + RADIUS], "grid"),
    line([CENTRE, MIDDLE], [x, MIDDLE], "sin side"),
    line([x, MIDDLE], [x, y], "cos side"),
    line([CENTRE, MIDDLE], [x, y], "hand"),
    circle([x, y], 3, "ink"),
  ];
}

/** One pair of columns, and a function that moves it to a position and gives its two numbers.
 * @param {number} wavelength @param {number} last @param {string} name */
function pair(wavelength, last, name) {
  const angle = (/** @type {number} */ position) => (2 * Math.PI * position) / wavelength;
  const x = (/** @type {number} */ position) => LEFT + ((RIGHT - LEFT) * position) / last;
  const fine = Array.from({ length: 5 * last + 1 }, (_, i) => i / 5);
  const curves = WAVES.map(([look, wave]) => {
    const points = fine.map((at) => `${x(at)},${MIDDLE - RADIUS * wave(angle(at))}`);
    return svg("polyline", { points: points.join(" "), class: `${look} wave` });
  });
  const [element, moving] = [picture(340, 102, name), svg("g")];
  element.append(
    label([4, 9], name, "start"),
    line([LEFT, MIDDLE], [RIGHT, MIDDLE], "grid"),
    ...[0, last / 2, last].map((tick) => label([x(tick), 94], `${tick}`, "small")),
    ...curves,
    moving,
  );

  /** @param {number} position */
  function move(position) {
    const values = WAVES.map(([, wave]) => wave(angle(position)));
    moving.replaceChildren(
      ...clock(angle(position)),
      line([x(position), MIDDLE - RADIUS], [x(position), MIDDLE + RADIUS], "axis"),
      ...WAVES.flatMap(([look], i) => [
        circle([x(position), MIDDLE - RADIUS * values[i]], 4, `${look} dot`),
        label([RIGHT + 10, MIDDLE - 10 + 20 * i], look, `${look} start named`),
        label([338, MIDDLE - 10 + 20 * i], fixed(values[i]), "end"),
      ]),
    );
    return values;
  }
  return { element, move };
}

define("positions", (/** @type {Numbers} */ { start, last, wavelengths }, tr) => {
  const position = new Slider(tr("position"), { min: 0, max: last, value: start }, draw);
  const pairs = wavelengths.map((wavelength, i) => {
    const turn = fixed(wavelength, wavelength < 10 ? 1 : 0);
    return pair(wavelength, last, tr("pair", { sin: 2 * i, cos: 2 * i + 1, turn }));
  });
  const [caption, cells, status] = [html("caption"), html("tr"), statusLine()];
  const columns = headings(pairs.flatMap((_, i) => [`${2 * i}`, `${2 * i + 1}`]));
  status.className = "unseen"; // the table shows the same

  function draw() {
    const values = pairs.flatMap(({ move }) => move(position.value)).map((value) => fixed(value));
    position.show(`${position.value}`);
    caption.textContent = tr("row", { position: position.value });
    cells.replaceChildren(
      ...values.map((value, i) => html("td", { class: WAVES[i % 2][0] }, [value])),
    );
    status.textContent = caption.textContent + tr("colon") + values.join(", ");
  }

  draw();
  const clocks = pairs.map(({ element }) => element);
  return [
    html("div", { class: "controls" }, [position.element]),
    html("div", { class: "panels" }, clocks),
    html("table", { class: "encoding" }, [
      caption,
      html("thead", {}, [columns]),
      html("tbody", {}, [cells]),
    ]),
    status,
  ];
});
