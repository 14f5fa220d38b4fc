// The playground: one text, one diagram, one panel of detail.
import { make, numberTable, strip } from "./drawing.js";
import { Engine } from "./engine.js";
import { tr } from "./words.js";

/** @import { Kind, Request, Result, Walk } from "./messages" */

/** @type {Record<string, string>} */
const EXAMPLES = { en: "I like green apples.", zh: "我明天想去看电影。" };
const MAX_CHARACTERS = 1000;
const UNTOUCHED = { forced: {}, off: [], positions: true };

const byId = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(`play-${id}`));
const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
const menu = (/** @type {string} */ id) => /** @type {HTMLSelectElement} */ (byId(id));
const all = (/** @type {string} */ selector) => [
  .../** @type {NodeListOf<HTMLElement>} */ (byId("root").querySelectorAll(selector)),
];

const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const engine = new Engine((share) => {
  if (byId("root").ariaBusy !== "true") return;
  progress.hidden = false;
  progress.value = share;
  byId("status").textContent = tr("Loading the model…");
});

/** @type {{request: Request, result: Result, untouched: string} | null} what is on show */
let shown = null;
let box = "cross"; // the chosen box of the diagram
let step = 0;
let latest = 0;

/** @param {Request} request */
const isAltered = (request) =>
  Object.keys(request.forced).length + request.off.length > 0 || !request.positions;

/** @param {Request} request */
async function run(request) {
  const turn = ++latest;
  byId("root").ariaBusy = "true";
  byId("status").textContent = tr("Translating…");
  try {
    const result = await engine.translate(request);
    const untouched = isAltered(request) && shown ? shown.untouched : result.translation;
    if (turn !== latest) return;
    shown = { request, result, untouched };
    settle(result.notes.map((note) => tr("Note: {note}.", { note })).join(" "));
  } catch (error) {
    if (turn === latest) clear(/** @type {Error} */ (error).message);
  }
}

/** @param {string} message */
function settle(message) {
  byId("root").ariaBusy = "false";
  byId("status").textContent = message;
  progress.hidden = true;
  draw();
}

/** Take the translation away, and drop any that is on its way. @param {string} message */
function clear(message) {
  latest++;
  shown = null;
  settle(message);
}

/** Translate the same sentence again, with something changed. @param {Partial<Request>} change */
function alter(change) {
  if (shown) {
    shown.request = { ...shown.request, ...change };
    run(shown.request);
  }
}

/** Give a menu the choices 1 to `count`, and return the chosen one, from 0.
 * @param {string} id @param {number} count */
function counted(id, count) {
  const select = menu(id);
  if (select.length !== count) {
    const kept = select.length ? Math.min(select.selectedIndex, count - 1) : count - 1;
    select.replaceChildren(
      ...Array.from({ length: count }, (_, i) => new Option(`${i + 1}`, `${i + 1}`)),
    );
    select.selectedIndex = kept;
  }
  return select.selectedIndex;
}

const chosenHead = () => `${box} ${menu("layer").selectedIndex} ${menu("head").selectedIndex}`;

/** @param {Request} request @param {Walk} walk */
function drawInput(request, walk) {
  field("positions").checked = !request.positions;
  const rows = walk.source.map((name, i) => {
    const position = walk.positions[i].map((value) => (request.positions ? value : 0));
    const sum = position.map((value, column) => value + walk.tokens[i][column]);
    const strips = [walk.tokens[i], position, sum].map((vector) => make("td", [strip(vector)]));
    return make("tr", [
      make("th", [name], { scope: "row" }),
      make("td", [`${walk.sourceIds[i]}`]),
      ...strips,
    ]);
  });
  byId("vectors").replaceChildren(...rows);
}

/** @param {Walk} walk @returns {Record<Kind, [string[], string[]]>} the queries and the keys */
function axes({ source, target }) {
  const read = ["BOS", ...target.slice(0, -1)];
  return { encoder: [source, source], decoder: [read, read], cross: [target, source] };
}

/** @param {Request} request @param {Walk} walk @param {Kind} kind */
function drawAttention(request, walk, kind) {
  const { scores, weights } = walk.attention[kind];
  const [layer, head] = [counted("layer", scores.length), counted("head", scores[0].length)];
  const stage = menu("stage").value;
  const each = (/** @type {(x: number) => number} */ change) =>
    scores[layer][head].map((row) => row.map(change));
  /** @type {Record<string, [number[][], (x: number) => string, string]>} */
  const stages = {
    scores: [each((x) => x), (x) => x.toFixed(0), "·"],
    scaled: [each((x) => x / Math.sqrt(walk.d_k)), (x) => x.toFixed(1), "·"],
    mask: [each(() => 1), () => "0", "−∞"],
    weights: [weights[layer][head], (x) => x.toFixed(2), "0"],
  };
  const [matrix, format, absent] = stages[stage];
  byId("matrix").replaceChildren(numberTable(matrix, ...axes(walk)[kind], format, absent));
  for (const part of all("[data-stage]")) part.hidden = part.dataset.stage !== stage;
  field("off").checked = request.off.includes(chosenHead());
  byId("matrix").classList.toggle("off", field("off").checked);
  [...menu("head").options].forEach((option, i) => {
    const off = request.off.includes(`${kind} ${layer} ${i}`);
    option.text = off ? tr("{head} (off)", { head: i + 1 }) : `${i + 1}`;
  });
}

/** The package's own view of all the heads. @param {Request} request @param {Walk} walk */
function drawAllHeads(request, walk) {
  const kinds = Object.entries(axes(walk)).map(([kind, [queries, keys]]) => {
    const thousandths = walk.attention[/** @type {Kind} */ (kind)].weights.map((layer, l) =>
      layer.map((head, h) => {
        const scale = request.off.includes(`${kind} ${l} ${h}`) ? 0 : 1000; // no lines if it is off
        return head.map((row) => keys.map((_, j) => Math.round(scale * (row[j] ?? 0))));
      }),
    );
    return [kind, { queries, keys, thousandths }];
  });
  const colours = JSON.parse(
    menu("model").querySelector(`option[value="${request.model}"]`)?.getAttribute("data-colours") ??
      "[]",
  );
  const data = {
    text: walk.text,
    translation: walk.translation,
    colours,
    kinds: Object.fromEntries(kinds),
  };
  byId("view").dataset.view = JSON.stringify(data);
}

/** @param {Request} request @param {Walk} walk */
function drawNext(request, walk) {
  step = Math.min(step, walk.target.length - 1);
  Object.assign(field("step"), { max: walk.target.length, value: step + 1 });
  byId("so-far").textContent = ["BOS", ...walk.target.slice(0, step)].join(" ");
  const focused = all("#play-choices button").indexOf(
    /** @type {HTMLElement} */ (document.activeElement),
  );
  const buttons = walk.choices[step].map(({ id, label, probability }, rank) => {
    const parts = [
      make("span", [label]),
      make("meter", [], { value: probability }),
      make("span", [`${(100 * probability).toFixed(1)}%`]),
    ];
    // The likeliest needs no forcing, and later choices were made for another beginning.
    const earlier = Object.entries(request.forced).filter(([at]) => Number(at) < step);
    const forced = Object.fromEntries(rank ? [...earlier, [step, id]] : earlier);
    const onclick = () => alter({ forced });
    return make("button", parts, { onclick, ariaPressed: `${id === walk.targetIds[step]}` });
  });
  byId("choices").replaceChildren(...buttons);
  buttons[focused]?.focus();
}

/** @param {Request} request @param {Result} result @param {string} untouched */
function drawChanges(request, result, untouched) {
  const { forced, off, positions } = request;
  const changes = [
    ...Object.keys(forced).map((at) => tr("step {step} forced", { step: Number(at) + 1 })),
    off.length === 1 && tr("1 head off"),
    off.length > 1 && tr("{count} heads off", { count: off.length }),
    !positions && tr("no positions"),
  ];
  const values = { changes: changes.filter(Boolean).join(tr(", ")), untouched };
  byId("altered").hidden = !isAltered(request);
  byId("changes").textContent =
    result.translation === untouched
      ? tr(
          "With {changes}, the translation is the same. The numbers below may have moved, but the same tokens still win.",
          values,
        )
      : tr("With {changes}. Left alone, it writes: {untouched}", values);
}

function draw() {
  byId("result").hidden = !shown;
  byId("walk").hidden = !shown?.result.walk;
  byId("translation").textContent = shown?.result.translation ?? "";
  if (!shown) return;
  const { request, result, untouched } = shown;
  drawChanges(request, result, untouched);
  const { walk, sentences } = result;
  if (!walk) return;
  byId("several").hidden = sentences.length < 2;
  menu("sentence").replaceChildren(...sentences.map((text, i) => new Option(`${i + 1}. ${text}`)));
  menu("sentence").selectedIndex = request.sentence;
  for (const button of all("[data-box]")) button.ariaPressed = `${button.dataset.box === box}`;
  for (const part of all("[data-for]")) part.hidden = !part.dataset.for?.split(" ").includes(box);
  if (box === "input") drawInput(request, walk);
  else if (box === "next") drawNext(request, walk);
  else if (box === "heads") drawAllHeads(request, walk);
  else drawAttention(request, walk, /** @type {Kind} */ (box));
}

/** Offer the chosen model's example, unless the reader has typed something. */
function offerExample() {
  if (["", ...Object.values(EXAMPLES)].includes(field("text").value.trim())) {
    field("text").value = EXAMPLES[menu("model").selectedOptions[0].dataset.source ?? ""] ?? "";
  }
}

/** The text lives after the address's #, which a browser does not send to the server. */
function remember() {
  const text = field("text").value.slice(0, MAX_CHARACTERS + 1);
  history.replaceState(null, "", `#${new URLSearchParams({ model: menu("model").value, text })}`);
}

function recall() {
  const kept = new URLSearchParams(location.hash.slice(1));
  const model = [...menu("model").options].find(({ value }) => value === kept.get("model"));
  if (model) {
    model.selected = true;
    field("text").value = kept.get("text") ?? "";
  }
  offerExample();
}

byId("text").oninput = remember;
byId("form").onsubmit = (event) => {
  event.preventDefault();
  remember();
  const text = field("text").value;
  if (!text.trim()) return clear(tr("Type a sentence first."));
  if (text.length > MAX_CHARACTERS) {
    return clear(
      tr("That is too long: the playground takes up to {most} characters.", {
        most: MAX_CHARACTERS,
      }),
    );
  }
  clear("");
  step = 0;
  run({ model: menu("model").value, text, sentence: 0, ...UNTOUCHED });
};
for (const button of all("[data-box]")) {
  button.onclick = () => {
    box = button.dataset.box ?? box;
    draw();
  };
}
for (const id of ["layer", "head", "stage"]) byId(id).onchange = draw;
byId("model").onchange = () => {
  clear("");
  offerExample();
  remember();
};
byId("sentence").onchange = () => {
  step = 0;
  alter({ sentence: menu("sentence").selectedIndex, forced: {} });
};
byId("reset").onclick = () => alter(UNTOUCHED);
byId("positions").onchange = () => alter({ positions: !field("positions").checked });
byId("off").onchange = () => {
  const others = shown?.request.off.filter((name) => name !== chosenHead()) ?? [];
  alter({ off: field("off").checked ? [...others, chosenHead()] : others });
};
byId("step").oninput = () => {
  step = field("step").valueAsNumber - 1;
  draw();
};
// After Back, the browser puts the menu as it was, but only once the page has loaded.
addEventListener("pageshow", () => setTimeout(recall));
addEventListener("hashchange", recall);
recall();
byId("go").removeAttribute("disabled");
byId("status").textContent = "";
