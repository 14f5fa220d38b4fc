// The playground: one sentence, one diagram, one panel of detail.
import { make, numberTable, strip } from "./drawing.js";
import { Engine } from "./engine.js";

/** @import { Kind, Request, Result } from "./messages" */

/** @type {Record<string, string>} */
const EXAMPLES = { en: "I have given the book to my sister.", zh: "我明天想去看电影。" };

const byId = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(`play-${id}`));
const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
const menu = (/** @type {string} */ id) => /** @type {HTMLSelectElement} */ (byId(id));
const all = (/** @type {string} */ selector) => [
  .../** @type {NodeListOf<HTMLElement>} */ (byId("root").querySelectorAll(selector)),
];

const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const engine = new Engine((share) => {
  progress.hidden = false;
  progress.value = share;
  byId("status").textContent = "Loading the model…";
});

/** @type {{request: Request, result: Result, untouched: string} | null} what is on show */
let shown = null;
let box = "cross"; // the chosen box of the diagram
let step = 0;
let latest = 0;

/** @param {Request} request */
const isAltered = (request) => request.forced.length + request.off.length > 0 || !request.positions;

/** @param {Request} request */
async function run(request) {
  const turn = ++latest;
  byId("root").ariaBusy = "true";
  byId("status").textContent = "Translating…";
  let message = "";
  try {
    const result = await engine.translate(request);
    const untouched = isAltered(request) && shown ? shown.untouched : result.translation;
    if (turn === latest) shown = { request, result, untouched };
  } catch (error) {
    message = /** @type {Error} */ (error).message;
  }
  if (turn !== latest) return;
  byId("root").ariaBusy = "false";
  byId("status").textContent = message;
  progress.hidden = true;
  draw();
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
    select.replaceChildren(...Array.from({ length: count }, (_, i) => new Option(`${i + 1}`)));
    select.selectedIndex = kept;
  }
  return select.selectedIndex;
}

const chosenHead = () => `${box} ${menu("layer").selectedIndex} ${menu("head").selectedIndex}`;

/** @param {Request} request @param {Result} result */
function drawInput(request, result) {
  field("positions").checked = !request.positions;
  const rows = result.source.map((name, i) => {
    const position = result.positions[i].map((value) => (request.positions ? value : 0));
    const sum = position.map((value, column) => value + result.tokens[i][column]);
    const strips = [result.tokens[i], position, sum].map((vector) => make("td", [strip(vector)]));
    return make("tr", [
      make("th", [name], { scope: "row" }),
      make("td", [`${result.sourceIds[i]}`]),
      ...strips,
    ]);
  });
  byId("vectors").replaceChildren(...rows);
}

/** @param {Result} result @returns {Record<Kind, [string[], string[]]>} the queries and the keys */
function axes({ source, target }) {
  const read = ["BOS", ...target.slice(0, -1)];
  return { encoder: [source, source], decoder: [read, read], cross: [target, source] };
}

/** @param {Request} request @param {Result} result @param {Kind} kind */
function drawAttention(request, result, kind) {
  const { scores, weights } = result.attention[kind];
  const [layer, head] = [counted("layer", scores.length), counted("head", scores[0].length)];
  const stage = menu("stage").value;
  const each = (/** @type {(x: number) => number} */ change) =>
    scores[layer][head].map((row) => row.map(change));
  /** @type {Record<string, [number[][], (x: number) => string, string]>} */
  const stages = {
    scores: [each((x) => x), (x) => x.toFixed(0), "·"],
    scaled: [each((x) => x / Math.sqrt(result.d_k)), (x) => x.toFixed(1), "·"],
    mask: [each(() => 1), () => "0", "−∞"],
    weights: [weights[layer][head], (x) => x.toFixed(2), "0"],
  };
  const [matrix, format, absent] = stages[stage];
  byId("matrix").replaceChildren(numberTable(matrix, ...axes(result)[kind], format, absent));
  for (const part of all("[data-stage]")) part.hidden = part.dataset.stage !== stage;
  field("off").checked = request.off.includes(chosenHead());
}

/** The package's own view of all the heads. @param {Request} request @param {Result} result */
function drawAllHeads(request, result) {
  const kinds = Object.entries(axes(result)).map(([kind, [queries, keys]]) => {
    const thousandths = result.attention[/** @type {Kind} */ (kind)].weights.map((layer) =>
      layer.map((head) => head.map((row) => keys.map((_, j) => Math.round(1000 * (row[j] ?? 0))))),
    );
    return [kind, { queries, keys, thousandths }];
  });
  const colours = JSON.parse(
    menu("model").querySelector(`option[value="${request.model}"]`)?.getAttribute("data-colours") ??
      "[]",
  );
  const data = {
    text: request.text,
    translation: result.translation,
    colours,
    kinds: Object.fromEntries(kinds),
  };
  byId("view").dataset.view = JSON.stringify(data);
}

/** @param {Result} result */
function drawNext(result) {
  step = Math.min(step, result.target.length - 1);
  Object.assign(field("step"), { max: result.target.length, value: step + 1 });
  byId("so-far").textContent = ["BOS", ...result.target.slice(0, step)].join(" ");
  const focused = all("#play-choices button").indexOf(
    /** @type {HTMLElement} */ (document.activeElement),
  );
  const buttons = result.choices[step].map(({ id, label, probability }) => {
    const parts = [
      make("span", [label]),
      make("meter", [], { value: probability }),
      make("span", [`${(100 * probability).toFixed(1)}%`]),
    ];
    const onclick = () => alter({ forced: [...result.targetIds.slice(0, step), id] });
    return make("button", parts, { onclick, ariaPressed: `${id === result.targetIds[step]}` });
  });
  byId("choices").replaceChildren(...buttons);
  buttons[focused]?.focus();
}

function draw() {
  if (!shown) return;
  const { request, result, untouched } = shown;
  byId("walk").hidden = false;
  byId("translation").textContent = result.translation;
  byId("altered").hidden = !isAltered(request);
  const changes = [
    request.forced.length && "a token forced",
    request.off.length && `${request.off.length} head${request.off.length > 1 ? "s" : ""} off`,
    !request.positions && "no positions",
  ];
  byId("changes").textContent =
    `With ${changes.filter(Boolean).join(", ")}. Left alone, it writes: ${untouched}`;
  for (const button of all("[data-box]")) button.ariaPressed = `${button.dataset.box === box}`;
  for (const part of all("[data-for]")) part.hidden = !part.dataset.for?.split(" ").includes(box);
  if (box === "input") drawInput(request, result);
  else if (box === "next") drawNext(result);
  else if (box === "heads") drawAllHeads(request, result);
  else drawAttention(request, result, /** @type {Kind} */ (box));
}

function offerExample() {
  field("text").value = EXAMPLES[menu("model").selectedOptions[0].dataset.source ?? ""] ?? "";
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  step = 0;
  run({
    model: menu("model").value,
    text: field("text").value,
    forced: [],
    off: [],
    positions: true,
  });
};
for (const button of all("[data-box]")) {
  button.onclick = () => {
    box = button.dataset.box ?? box;
    draw();
  };
}
for (const id of ["layer", "head", "stage"]) byId(id).onchange = draw;
byId("model").onchange = offerExample;
byId("reset").onclick = () => alter({ forced: [], off: [], positions: true });
byId("positions").onchange = () => alter({ positions: !field("positions").checked });
byId("off").onchange = () => {
  const others = shown?.request.off.filter((name) => name !== chosenHead()) ?? [];
  alter({ off: field("off").checked ? [...others, chosenHead()] : others });
};
byId("step").oninput = () => {
  step = field("step").valueAsNumber - 1;
  draw();
};
offerExample();
byId("go").removeAttribute("disabled");
byId("status").textContent = "";
