// What the page and its worker say to each other.

export type Kind = "encoder" | "decoder" | "cross";

export interface Request {
  model: string;
  text: string;
  /** The sentence of the text to look into, counted from 0. */
  sentence: number;
  /** The id to write at some steps of that sentence. The model chooses all the others. */
  forced: Record<number, number>;
  /** Heads that are switched off, as "kind layer head", counted from 0. */
  off: string[];
  positions: boolean;
}

/** By layer, head, query and key. A row of the decoder's self-attention ends at its own query. */
export interface Attention {
  scores: number[][][][];
  weights: number[][][][];
}

/** All that happened as one sentence was translated. */
export interface Walk {
  text: string;
  sourceIds: number[];
  targetIds: number[];
  source: string[];
  target: string[];
  translation: string;
  d_k: number;
  /** The two terms of the source's embedding, by token and column. */
  tokens: number[][];
  positions: number[][];
  attention: Record<Kind, Attention>;
  /** For each step, the likeliest tokens. */
  choices: { id: number; label: string; probability: number }[][];
}

export interface Result {
  /** Of the whole text. */
  translation: string;
  notes: string[];
  /** Those that the model was given. With none, there is no walk. */
  sentences: string[];
  walk: Walk | null;
}

export type Reply =
  | { loaded: number }
  | { working: true }
  | { result: Result }
  | { unloaded: string }
  | { error: string };

/** These are those of the package's `toolkit/text`. */
export interface Span {
  start: number;
  end: number;
  kind: string;
  written: string;
}

export interface Sentence {
  before: string;
  text: string;
  after: string;
  spans: Span[];
  opens: boolean;
  closes: boolean;
  wordless: boolean;
}

export interface Conventions {
  decimal: string;
  group: string;
  currency_last: boolean;
  hours_24: boolean;
  ordinal_dot: boolean;
  months: Record<string, number>;
  dates: Record<string, string[]>;
}

/** A model's `Rules`, and the tables that `files.py` adds. */
export type Rules = Record<"ALWAYS" | "spaced" | "unspaced", [string, string][]> &
  Record<"kept" | "carried" | "spans" | "foreign" | "lang" | "between", string> &
  Record<"ABBREVIATION" | "BULLET" | "CLAUSE_END" | "CUE" | "DAY" | "GAP" | "NEVER_LAST", string> &
  Record<"OPENING" | "STOP" | "STYLED" | "TITLE" | "UNSPACED" | "WORD", string> &
  Record<"usual" | "names" | "entities" | "NARROW", Record<string, string>> &
  Record<"rank" | "SCALES", Record<string, number>> &
  Record<"QUOTE_PAIRS" | "lower_case", string[]> &
  Record<"longest" | "length_ratio" | "COMMON", number> &
  Record<"source" | "target", Conventions> & {
    PLACEHOLDERS: Record<string, string[]>;
    latin: boolean;
  };
