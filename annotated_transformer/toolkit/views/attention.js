// <attention-view>: a colour for each head, shade for weight. Its data comes in the attribute
// data-view. It lives in a shadow root, so any number can share a page with anything else.
(() => {
  if (customElements.get("attention-view")) return;

  const ROW = 24; // pixels for each token
  const FAINTEST = 0.02; // smaller weights get no line
  const STYLE = `
    :host { display: block; max-width: 44rem; font: 14px/1.4 system-ui, sans-serif; }
    * { box-sizing: border-box; }
    button, select { font: inherit; color: inherit; background: none; }
    option { color: CanvasText; background: Canvas; }
    :focus-visible { outline: 2px solid; outline-offset: -2px; }
    p { margin: 6px 0; overflow-wrap: anywhere; }
    .controls { display: flex; flex-wrap: wrap; gap: 6px 12px; align-items: center; margin: 8px 0; }
    .heads { gap: 6px; }
    select, .heads button { min-height: 30px; border: 1px solid #8888; border-radius: 5px; }
    .heads button { min-width: 34px; cursor: pointer; border-bottom: 5px solid var(--head, #888); }
    .heads [aria-pressed="true"] { background: color-mix(in srgb, var(--head) 35%, transparent); }
    .heads [aria-pressed="false"] { opacity: 0.55; border-bottom-color: transparent; }
    .note, .side { opacity: 0.75; font-size: 12px; }
    .status { min-height: 2.8em; }
    .lines { display: grid; grid-template-columns: fit-content(38%) minmax(0, 1fr) fit-content(38%); }
    .lines svg { width: 100%; }
    .lines .side:first-child { text-align: right; }
    .token { display: block; position: relative; width: 100%; height: ${ROW}px; padding: 0 6px;
      line-height: ${ROW}px; border: 0; white-space: pre; overflow: hidden; text-overflow: ellipsis; }
    button.token { text-align: right; cursor: pointer; }
    .picked { background: #8884; }
    .stripes { display: flex; position: absolute; inset: 1px 0; }
    .stripes i { flex: 1; }
    .token span { position: relative; }
    .map { overflow-x: auto; }
    table { border-collapse: collapse; }
    th { padding: 0; font-weight: normal; vertical-align: bottom; }
    thead span { display: inline-block; writing-mode: vertical-rl; white-space: pre; padding: 4px 0; }
    td { position: relative; min-width: ${ROW + 6}px; padding: 0; border: 1px solid #8884; }`;

  /**
   * @typedef {{queries: string[], keys: string[], thousandths: number[][][][]}} Kind
   * @typedef {{text: string, translation: string, colours: string[], kinds: Record<string, Kind>,
   *   words?: Record<string, string>}} Data
   * @typedef {(text: string, values?: Record<string, string | number>) => string} Translate
   */

  /** Words are looked up by their English, in the view's own table or else in the page's.
   * @param {Data} data @returns {Translate} */
  function speaker(data) {
    const words = data.words ?? Reflect.get(globalThis, "annotatedTransformerWords") ?? {};
    return (text, values = {}) =>
      String(words[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => `${values[name]}`);
  }

  /** Each kind's name, and those of its two sides. @param {Translate} tr @returns {Record<string, string[]>} */
  function kindNames(tr) {
    return {
      cross: [tr("Decoder to source"), tr("token being written"), tr("source token")],
      encoder: [tr("Encoder self-attention"), tr("query"), tr("key")],
      decoder: [tr("Decoder self-attention"), tr("query"), tr("key")],
      given: [tr("Attention"), tr("query"), tr("key")],
    };
  }

  /**
   * Strings among the children become text nodes, never markup.
   * @param {string} tag @param {Record<string, string | number>} attributes
   * @param {(Node | string)[]} children
   */
  function make(tag, attributes = {}, children = []) {
    const space = tag === "svg" || tag === "line" ? "2000/svg" : "1999/xhtml";
    const element = document.createElementNS(`http://www.w3.org/${space}`, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
    for (const child of children) element.append(child);
    return /** @type {HTMLElement} */ (element);
  }

  /** @param {string} name @param {string[][]} choices values and their labels */
  function menu(name, choices) {
    const options = choices.map(([value, label]) => make("option", { value }, [label]));
    return /** @type {HTMLSelectElement} */ (make("select", { "aria-label": name }, options));
  }

  /** @param {HTMLElement[]} elements @param {number | null} picked */
  function mark(elements, picked) {
    for (const [i, element] of elements.entries()) element.classList.toggle("picked", i === picked);
  }

  class View {
    /** @param {ShadowRoot} root @param {Data} data */
    constructor(root, data) {
      const tr = speaker(data);
      this.data = data;
      this.tr = tr;
      this.shown = data.colours.map(() => true);
      /** @type {number | null} the query that was clicked, or reached by keyboard */
      this.picked = null;
      this.kind = menu(
        tr("Kind of attention"),
        Object.entries(kindNames(tr))
          .filter(([key]) => key in data.kinds)
          .map(([key, [name]]) => [key, name]),
      );
      this.layer = menu(tr("Layer"), []);
      this.form = menu(tr("View"), [
        ["lines", tr("Lines")],
        ["map", tr("Heat map")],
      ]);
      this.kind.onchange = () => this.chooseKind();
      this.layer.onchange = this.form.onchange = () => this.draw();
      this.heads = data.colours.map((colour, head) => {
        const look = {
          style: `--head: ${colour}`,
          "aria-label": tr("Head {number}", { number: head + 1 }),
        };
        const button = make("button", look, [`${head + 1}`]);
        button.onclick = () => this.showHeads((h) => this.shown[h] !== (h === head));
        return button;
      });
      const all = make("button", {}, [tr("all")]);
      const none = make("button", {}, [tr("none")]);
      all.onclick = () => this.showHeads(() => true);
      none.onclick = () => this.showHeads(() => false);
      this.picture = make("div");
      this.status = make("p", { class: "status note", "aria-live": "polite" });
      /** @type {HTMLElement[]} */
      this.queries = [];
      /** @type {(query: number | null) => void} */
      this.highlight = () => {};
      const written = data.translation ? [" → ", make("b", {}, [data.translation])] : [];
      const sentence = [data.text, ...written];
      this.kind.hidden = this.kind.length < 2;
      root.replaceChildren(
        make("style", {}, [STYLE]),
        make("p", { class: "sentence" }, sentence),
        make("div", { class: "controls" }, [this.kind, this.layer, this.form]),
        make("div", { class: "controls heads", role: "group" }, [
          tr("Heads"),
          ...this.heads,
          all,
          none,
        ]),
        this.picture,
        this.status,
      );
      this.chooseKind();
    }

    get current() {
      return this.data.kinds[this.kind.value];
    }

    /** The heads that are on, with their weights from one query to one key.
     * @param {number} query @param {number} key */
    weights(query, key) {
      const layer = this.current.thousandths[Number(this.layer.value)];
      return this.data.colours
        .slice(0, layer.length)
        .map((colour, head) => ({ head, colour, weight: layer[head][query][key] / 1000 }))
        .filter(({ head }) => this.shown[head]);
    }

    chooseKind() {
      const layers = this.current.thousandths.map((_, i) =>
        make("option", { value: i }, [this.tr("Layer {number}", { number: i + 1 })]),
      );
      const wanted = this.layer.length ? this.layer.selectedIndex : Infinity;
      this.layer.replaceChildren(...layers);
      this.layer.selectedIndex = Math.min(wanted, layers.length - 1);
      this.picked = null;
      this.draw();
    }

    /** @param {(head: number) => boolean} wanted */
    showHeads(wanted) {
      this.shown = this.shown.map((_, head) => wanted(head));
      this.draw();
    }

    /** @param {number} query @param {number} key @param {number} strength */
    stripes(query, key, strength = 1) {
      const stripes = this.weights(query, key).map(({ colour, weight }) =>
        make("i", { style: `background: ${colour}; opacity: ${strength * weight}` }),
      );
      return make("div", { class: "stripes" }, stripes);
    }

    /** @param {string} token @param {number} query */
    queryButton(token, query) {
      const button = make("button", { class: "token", tabindex: query ? -1 : 0 }, [token]);
      button.onpointerenter = () => this.focusOn(query);
      button.onpointerleave = () => this.focusOn(this.picked);
      button.onfocus = () => button.matches(":focus-visible") && this.pick(query);
      button.onclick = () => this.pick(this.picked === query ? null : query);
      button.onkeydown = (event) => {
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (event.key === "Escape") this.pick(null);
        else if (step) this.queries[query + step]?.focus();
        else return;
        event.preventDefault();
        event.stopPropagation(); // a notebook would move to another cell
      };
      return button;
    }

    /** @param {number | null} query */
    pick(query) {
      this.picked = query;
      this.queries.forEach((button, i) => {
        button.setAttribute("aria-pressed", `${i === query}`);
        // After Escape the focus stays on its word, and Tab must go on from there.
        if (query !== null) button.tabIndex = i === query ? 0 : -1;
      });
      this.focusOn(query);
    }

    /** @param {number | null} query */
    focusOn(query) {
      mark(this.queries, query);
      this.highlight(query);
      const { queries, keys } = this.current;
      if (query === null || !this.shown.includes(true)) {
        this.status.textContent = this.tr(
          "Point at a word on the left, or reach it with Tab and the arrow keys.",
        );
        return;
      }
      const columns = keys.map((_, key) => this.weights(query, key));
      const strongest = columns[0].map(({ head }, i) => {
        const row = columns.map((column) => column[i].weight);
        const most = Math.max(...row);
        return this.tr("head {number}: “{word}” {weight}", {
          number: head + 1,
          word: keys[row.indexOf(most)],
          weight: most.toFixed(2),
        });
      });
      this.status.textContent = this.tr("“{word}” looks most at — {list}", {
        word: queries[query],
        list: strongest.join(this.tr(", ")),
      });
    }

    drawLines() {
      const { queries, keys } = this.current;
      const [, left, right] = kindNames(this.tr)[this.kind.value];
      const svg = make("svg", {
        height: ROW * Math.max(queries.length, keys.length),
        "aria-hidden": "true",
      });
      const column = make("div");
      this.highlight = (only) => {
        svg.replaceChildren();
        for (const query of only === null ? queries.keys() : [only]) {
          for (const key of keys.keys()) {
            this.weights(query, key).forEach(({ colour, weight }, i, heads) => {
              const spread = (8 * (i + 0.5)) / heads.length - 4; // so that heads do not hide each other
              const [y1, y2] = [query, key].map((row) => (row + 0.5) * ROW + spread);
              const look = { stroke: colour, "stroke-width": 2, "stroke-opacity": weight };
              if (weight >= FAINTEST)
                svg.append(make("line", { x1: 0, x2: "100%", y1, y2, ...look }));
            });
          }
        }
        column.replaceChildren(
          ...keys.map((token, key) => {
            const shade = only === null ? [] : [this.stripes(only, key, 0.7)];
            return make("div", { class: "token" }, [...shade, make("span", {}, [token])]);
          }),
        );
      };
      const sides = [left, "", right].map((text) => make("div", { class: "side" }, [text]));
      return make("div", { class: "lines" }, [
        ...sides,
        make("div", {}, this.queries),
        svg,
        column,
      ]);
    }

    drawMap() {
      const { keys } = this.current;
      const top = keys.map((token) => make("th", { scope: "col" }, [make("span", {}, [token])]));
      const rows = this.queries.map((button, query) => {
        const cells = keys.map((_, key) => {
          const title = this.weights(query, key).map(({ head, weight }) =>
            this.tr("head {number}: {weight}", { number: head + 1, weight }),
          );
          return make("td", { title: title.join("\n") }, [this.stripes(query, key)]);
        });
        return make("tr", {}, [make("th", { scope: "row" }, [button]), ...cells]);
      });
      this.highlight = (only) => mark(rows, only);
      const head = make("thead", {}, [make("tr", {}, [make("th"), ...top])]);
      return make("div", { class: "map" }, [make("table", {}, [head, make("tbody", {}, rows)])]);
    }

    draw() {
      this.heads.forEach((button, head) => {
        button.setAttribute("aria-pressed", `${this.shown[head]}`);
      });
      this.queries = this.current.queries.map((token, query) => this.queryButton(token, query));
      this.picture.replaceChildren(this.form.value === "map" ? this.drawMap() : this.drawLines());
      this.pick(this.picked);
    }
  }

  customElements.define(
    "attention-view",
    class extends HTMLElement {
      static observedAttributes = ["data-view"];

      attributeChangedCallback() {
        const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
        if (this.dataset.view) new View(root, JSON.parse(this.dataset.view));
      }
    },
  );
})();
