// What the page and its worker tr to each other.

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
  doubts: string[];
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

/** These two are those of the package's `prose`. */
export interface Sentence {
  before: string;
  text: string;
  after: string;
  addresses: Record<string, string>;
}

export type Habits = Record<"always" | "spaced" | "unspaced", [string, string][]> &
  Record<"QUOTE_PAIRS" | "STAND_INS", string[]> &
  Record<"tag" | "lang" | "between" | "ADDRESS" | "AFTER_STOP" | "BULLET" | "CLOSING_TAG", string> &
  Record<"CUE" | "EMOJI" | "QUOTE" | "STYLED" | "THOUSANDS" | "UNSPACED", string> & {
    LOWER_CASE_WORD: string;
    spellings: Record<string, string>;
    title_case: boolean;
  };
