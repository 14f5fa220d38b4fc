// A translated page has a table of its own words, keyed by the English.

const NAME = "annotatedTransformerWords";

/** @returns {Record<string, string>} */
export const words = () => Reflect.get(globalThis, NAME) ?? {};

/** A worker cannot see the page's table, so it is handed it. @param {Record<string, string>} table */
export const adopt = (table) => Reflect.set(globalThis, NAME, table);

/** @param {string} text @param {Record<string, string | number>} values */
export function tr(text, values = {}) {
  return (words()[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => `${values[name]}`);
}
