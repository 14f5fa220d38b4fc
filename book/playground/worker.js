// Runs the exported model away from the page's thread. The Transformer is in the two ONNX graphs:
// this file only feeds them, and picks each next token.

import { notes, protect, restore, visible } from "./text/placeholders.js";
import { segment } from "./text/segmentation.js";
import { EOS, label, labels, mayFollow } from "./tokens.js";
import * as ort from "./vendor/ort.wasm.min.mjs";
import { Tokenizer } from "./vendor/tokenizers.min.mjs";
import { adopt, tr } from "./words.js";

/** @import { Attention, Kind, Reply, Request, Rules, Walk } from "./messages" */

const BOS = 1;
const MAX_TOKENS = 128;
const CHOICES = 5;
const FILES = [
  "config.json",
  "tokenizer.json",
  "text.json",
  "embedding.bin",
  "encoder.onnx",
  "decoder.onnx",
];
const RUNTIME = "vendor/ort-wasm-simd-threaded.wasm";

ort.env.wasm.numThreads = 1; // threads would need headers that a static host may not send

/** @param {Reply} reply */
const tell = (reply) => self.postMessage(reply);

/** Fetch files side by side, and report the share that has come.
 * @param {string[]} names @param {RequestCache} cache */
async function download(names, cache) {
  const sizes = await (await fetch("sizes.json")).json();
  const total = names.reduce((sum, name) => sum + sizes[name], 0);
  const stop = new AbortController();
  let got = 0;
  const one = async (/** @type {string} */ name) => {
    const response = await fetch(name, { signal: stop.signal, cache });
    if (!response.ok || !response.body) {
      throw new Error(tr("{name}: status {status}", { name, status: response.status }));
    }
    const counter = new TransformStream({
      transform(chunk, stream) {
        got += chunk.length;
        if (!stop.signal.aborted) tell({ loaded: got / total });
        stream.enqueue(chunk);
      },
    });
    const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
    if (bytes.byteLength !== sizes[name]) throw new Error(tr("a file arrived damaged"));
    return bytes;
  };
  return Promise.all(names.map(one)).finally(() => stop.abort()); // one failure ends them all
}

/** @param {ArrayBuffer[]} files */
async function open([config, words, text, embedding, encoder, decoder, runtime]) {
  ort.env.wasm.wasmBinary ??= runtime;
  const [sizes, vocabulary, rules] = [config, words, text].map((bytes) =>
    JSON.parse(new TextDecoder().decode(bytes)),
  );
  // With no prototype, these hold no word such as `constructor`.
  for (const table of ["rank", "usual", "NARROW"]) Object.setPrototypeOf(rules[table], null);
  const shared = { externalData: [{ path: "embedding.bin", data: embedding }] };
  return {
    sizes,
    rules: /** @type {Rules} */ (rules),
    tokenizer: new Tokenizer(vocabulary, { clean_up_tokenization_spaces: false }),
    encoder: await ort.InferenceSession.create(encoder, shared),
    decoder: await ort.InferenceSession.create(decoder, shared),
  };
}

/** @param {string} name @param {RequestCache} cache */
async function load(name, cache) {
  const files = FILES.map((file) => `models/${name}/${file}`);
  const got = await download(ort.env.wasm.wasmBinary ? files : [...files, RUNTIME], cache);
  return open(got).catch(() => Promise.reject(new Error(tr("a file arrived damaged"))));
}

/** @typedef {Awaited<ReturnType<typeof load>>} Model */

/** A tensor as nested arrays. @param {ort.Tensor} tensor @returns {any} */
function nested(tensor) {
  /** @type {any[]} */
  let rows = Array.from(/** @type {Float32Array} */ (tensor.data));
  for (const size of tensor.dims.slice(1).reverse()) {
    const flat = rows;
    rows = Array.from({ length: flat.length / size }, (_, i) =>
      flat.slice(i * size, (i + 1) * size),
    );
  }
  return rows;
}

/** Join tensors of (layers, 1, heads, queries, keys) along their queries. @param {ort.Tensor[]} parts */
function joined(parts) {
  /** @type {number[][][][][][]} */
  const all = parts.map(nested);
  return all[0].map(([heads], l) => heads.map((_, h) => all.flatMap((part) => part[l][0][h])));
}

/** The likeliest ids that may come next, best first.
 * @param {Float32Array} logProbs @param {number[]} written */
function likeliest(logProbs, written) {
  const best = Array(CHOICES).fill(0); // id 0 is padding, which the graph rules out
  logProbs.forEach((value, id) => {
    if (value > logProbs[best[CHOICES - 1]] && mayFollow(written, id)) {
      best.splice(
        best.findIndex((other) => value > logProbs[other]),
        0,
        id,
      );
      best.pop();
    }
  });
  return best;
}

/** Translate one sentence greedily.
 * @param {Model} model @param {string} text @param {Request} request @returns {Promise<Walk>} */
async function walkThrough(model, text, { forced, off, positions }) {
  const { tokenizer, rules } = model;
  const sourceIds = tokenizer.encode(text).ids;
  const { length } = sourceIds;
  const limit = Math.max(2 * length, Math.floor(length * rules.length_ratio + 50));
  const { heads, encoder_layers, decoder_layers, d_k, d_v } = model.sizes;
  const ids = (/** @type {number[]} */ row) =>
    new ort.Tensor("int64", row.map(BigInt), [1, row.length]);
  const empty = (/** @type {number} */ d) =>
    new ort.Tensor("float32", [], [decoder_layers, 1, heads, 0, d]);
  /** @param {Kind} kind @param {number} layers */
  const switches = (kind, layers) => {
    const on = Array.from({ length: layers * heads }, (_, i) =>
      off.includes(`${kind} ${Math.floor(i / heads)} ${i % heads}`) ? 0 : 1,
    );
    return new ort.Tensor("float32", on, [layers, heads]);
  };
  const shared = {
    source: ids(sourceIds),
    positions_on: new ort.Tensor("float32", [positions ? 1 : 0], []),
  };
  const read = await model.encoder.run({
    ...shared,
    heads_on: switches("encoder", encoder_layers),
  });

  /** @type {number[]} */
  const targetIds = [];
  const choices = [];
  /** @type {ort.InferenceSession.ReturnType[]} */
  const steps = [];
  while (targetIds.at(-1) !== EOS && targetIds.length < limit) {
    /** @type {ort.InferenceSession.ReturnType} */
    const step = await model.decoder.run({
      ...shared,
      token: ids([targetIds.at(-1) ?? BOS]),
      source_keys: read.source_keys,
      source_values: read.source_values,
      past_keys: steps.at(-1)?.keys ?? empty(d_k),
      past_values: steps.at(-1)?.values ?? empty(d_v),
      self_heads_on: switches("decoder", decoder_layers),
      cross_heads_on: switches("cross", decoder_layers),
    });
    const logProbs = /** @type {Float32Array} */ (step.log_probs.data);
    const best = likeliest(logProbs, targetIds);
    choices.push(
      best.map((id) => ({
        id,
        label: label(tokenizer, id, rules),
        probability: Math.exp(logProbs[id]),
      })),
    );
    targetIds.push(forced[steps.length] ?? best[0]);
    steps.push(step);
  }

  /** @param {ort.InferenceSession.ReturnType[]} runs @param {string} prefix @returns {Attention} */
  const seen = (runs, prefix) => ({
    scores: joined(runs.map((run) => run[`${prefix}scores`])),
    weights: joined(runs.map((run) => run[`${prefix}weights`])),
  });
  const written = targetIds.filter((id) => id !== EOS);
  return {
    text: visible(text, rules),
    sourceIds,
    targetIds,
    source: labels(tokenizer, sourceIds, rules),
    target: labels(tokenizer, targetIds, rules),
    translation: written.length ? tokenizer.decode(written).trim() : "",
    d_k,
    tokens: nested(read.tokens)[0],
    positions: nested(read.positions),
    attention: {
      encoder: seen([read], ""),
      decoder: seen(steps, "self_"),
      cross: seen(steps, "cross_"),
    },
    choices,
  };
}

/** @param {Model} model @param {Request} request @returns {Promise<Reply>} */
async function translate(model, request) {
  const { rules, tokenizer } = model;
  const parts = segment(request.text, rules).map((part) => ({ part, ...protect(part, rules) }));
  if (parts.some(({ text }) => tokenizer.encode(text).ids.length > MAX_TOKENS)) {
    return {
      error: tr("That sentence is too long: the playground takes up to {most} subwords in each.", {
        most: MAX_TOKENS,
      }),
    };
  }
  const written = [];
  const sentences = [];
  const remarks = [];
  let walk = null;
  for (const { part, text, slots } of parts) {
    /** @type {boolean} */
    const chosen = sentences.length === request.sentence;
    /** @type {Request} */
    const own = chosen ? request : { ...request, forced: {} };
    /** @type {Walk | null} */
    const found = text ? await walkThrough(model, text, own) : null;
    const done = restore(part, slots, found?.translation ?? "", rules);
    written.push(done.text);
    remarks.push(...notes(part, found, done.lost, rules));
    if (found) {
      if (chosen) walk = { ...found, translation: visible(found.translation, rules) };
      sentences.push(found.text);
      tell({ working: true });
    }
  }
  const translation = written.join(rules.between).trim();
  return { result: { translation, notes: [...new Set(remarks)], sentences, walk } };
}

/** @type {Map<string, Model>} */
const models = new Map();

// The page sends one request at a time.
self.onmessage = async (
  /** @type {MessageEvent<Request & {words: Record<string, string>, cache: RequestCache}>} */ {
    data,
  },
) => {
  adopt(data.words);
  try {
    const model = models.get(data.model) ?? (await load(data.model, data.cache));
    models.set(data.model, model);
    tell(await translate(model, data));
  } catch (error) {
    const cause = error instanceof Error ? error.message : `${error}`;
    if (models.has(data.model))
      tell({ error: tr("The model failed on this text ({cause}).", { cause }) });
    else tell({ unloaded: cause });
  }
};
