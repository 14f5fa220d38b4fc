// What the page and its worker say to each other.

export type Kind = "encoder" | "decoder" | "cross";

export interface Request {
  model: string;
  text: string;
  /** The translation must begin with these ids. */
  forced: number[];
  /** Heads that are switched off, as "kind layer head", counted from 0. */
  off: string[];
  positions: boolean;
}

/** By layer, head, query and key. A row of the decoder's self-attention ends at its own query. */
export interface Attention {
  scores: number[][][][];
  weights: number[][][][];
}

export interface Result {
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

export type Reply = { loaded: number } | { result: Result } | { error: string };
