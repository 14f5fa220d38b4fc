// Tokens' names, and the bytes that spell a character which has no token of its own.

import { tr } from "./words.js";

/** @import { Rules } from "./messages" */
/** @import { Tokenizer } from "./vendor/tokenizers.min.mjs" */

export const EOS = 2;
const FIRST_BYTE = 4;
const isByte = (/** @type {number} */ id) => FIRST_BYTE <= id && id < FIRST_BYTE + 256;
const bytes = (/** @type {number[]} */ ids) =>
  Uint8Array.from(ids, (id) => (isByte(id) ? id - FIRST_BYTE : 0));

/** Whether the text would still be valid UTF-8. @param {number[]} written @param {number} id */
export function mayFollow(written, id) {
  if (!isByte(id) && !isByte(written.at(-1) ?? 0)) return true;
  return !new TextDecoder().decode(bytes([...written, id]), { stream: true }).includes("\ufffd");
}

/** A token's name for a reader.
 * @param {Tokenizer} tokenizer @param {number} id @param {Rules} rules */
export function label(tokenizer, id, { names }) {
  const piece = tokenizer.id_to_token(id) ?? "";
  if (id === EOS) return "EOS";
  if (isByte(id)) {
    const placeholder = names[String.fromCharCode(id - FIRST_BYTE)];
    return placeholder ?? tr("byte {hex}", { hex: piece.slice(3, 5) });
  }
  const continues = /^\p{L}/u.test(piece) && piece < "\u2e80";
  return (continues ? "-" : "") + piece.replace(/^▁+/, "") || "␣";
}

/** As in the package's own view, `饺 1/3` is a byte of 饺.
 * @param {Tokenizer} tokenizer @param {number[]} ids @param {Rules} rules */
export function labels(tokenizer, ids, rules) {
  const names = [];
  while (names.length < ids.length) {
    const rest = ids.slice(names.length);
    const [character] = new TextDecoder().decode(bytes(rest));
    if (!isByte(rest[0]) || character === "\ufffd" || character in rules.names) {
      names.push(label(tokenizer, rest[0], rules));
      continue;
    }
    const size = new TextEncoder().encode(character).length;
    for (let n = 1; n <= size; n++) names.push(size > 1 ? `${character} ${n}/${size}` : character);
  }
  return names;
}
