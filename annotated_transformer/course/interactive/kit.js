// What the figures share. Each is a custom element, whose numbers and words come in the attribute
// data-figure. Its shadow root hides the still picture, and keeps it apart from the rest of the page.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string} Child */
/** @typedef {(key: string, values?: Attributes) => string} Translate */

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {number} width @param {number} height @param {string} description */
export function picture(width, height, description) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description });
}

/** @param {number[]} from @param {number[]} to @param {string} look @param {Attributes} more */
export function line([x1, y1], [x2, y2], look, more = {}) {
  return svg("line", { x1, y1, x2, y2, class: look, ...more });
}

/** @param {number[]} centre @param {number} r @param {string} look */
export function circle([cx, cy], r, look) {
  return svg("circle", { cx, cy, r, class: look });
}

/** @param {number[]} place @param {string} text @param {string} look */
export function label([x, y], text, look = "") {
  return svg("text", { x, y, class: look }, [text]);
}

/** With a true minus sign, and none before a zero. @param {number} value */
export function fixed(value, digits = 2) {
  return Number(value.toFixed(digits)).toFixed(digits).replace("-", "−");
}

/** Without the zeros at the end. @param {number} value */
export function short(value) {
  return `${Number(value.toFixed(2))}`.replace("-", "−");
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {number[]} scores */
export function softmax(scores) {
  const powers = scores.map((score) => Math.exp(score - Math.max(...scores)));
  return powers.map((power) => power / sum(powers));
}

/** A table's cell with a weight in it, over a bar of that length. @param {number} weight */
export function bar(weight) {
  return html("td", { class: "bar", style: `--share: ${100 * weight}%` }, [fixed(weight)]);
}

/** A table's row of headings. @param {string[]} names */
export function headings(names) {
  const cells = names.map((name) => html("th", { scope: "col" }, [name]));
  return html("tr", {}, cells);
}

/** @param {string} name @param {(HTMLElement | string)[]} cells */
export function row(name, cells) {
  const made = cells.map((cell) => (typeof cell === "string" ? html("td", {}, [cell]) : cell));
  return html("tr", {}, [html("th", { scope: "row" }, [name]), ...made]);
}

/** @param {string} text @param {() => void} pressed */
export function button(text, pressed) {
  const made = html("button", { type: "button" }, [text]);
  made.onclick = pressed;
  return made;
}

/** A line that says what the figure now shows. Screen readers read it out when it changes. */
export function statusLine() {
  return html("p", { role: "status" });
}

export class Slider {
  /** @param {string} name @param {Attributes} range @param {() => void} moved */
  constructor(name, range, moved) {
    this.input = html("input", { type: "range", "aria-label": name, ...range });
    this.input.oninput = moved;
    this.reading = html("b", { "aria-hidden": "true" });
    this.element = html("label", { class: "slider" }, [name, this.reading, this.input]);
  }

  get value() {
    return this.input.valueAsNumber;
  }

  /** The browser keeps it within the range, and on a step. */
  set value(value) {
    this.input.valueAsNumber = value;
  }

  /** @param {string} text what its place stands for */
  show(text) {
    this.reading.textContent = text;
    this.input.setAttribute("aria-valuetext", text);
  }
}

/**
 * @template Numbers
 * @param {string} name @param {(numbers: Numbers, tr: Translate) => Child[]} build
 */
export function define(name, build) {
  class Figure extends HTMLElement {
    connectedCallback() {
      if (this.shadowRoot || !this.dataset.figure) return;
      const { numbers, words, style } = JSON.parse(this.dataset.figure);
      // A translated page has a table of its own words, keyed by the English.
      const table = Reflect.get(globalThis, "annotatedTransformerWords") ?? {};
      /** @type {Translate} */
      const tr = (key, values = {}) =>
        String(table[words[key]] ?? words[key]).replace(/\{(\w+)\}/g, (_, gap) => `${values[gap]}`);
      const figure = html("div", { class: "figure", role: "group", "aria-label": tr("title") }, [
        html("p", { class: "hint" }, [html("b", {}, [tr("title")]), " ", tr("hint")]),
        ...build(numbers, tr),
      ]);
      // On these keys a notebook would move to another cell, and the site to another page.
      figure.onkeydown = (event) => {
        if (/^(Arrow.*|Home|End|Page.*|Enter| )$/.test(event.key)) event.stopPropagation();
      };
      this.attachShadow({ mode: "open" }).append(html("style", {}, [style]), figure);
    }
  }
  if (!customElements.get(`movable-${name}`)) customElements.define(`movable-${name}`, Figure);
}
