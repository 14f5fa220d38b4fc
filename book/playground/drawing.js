// The pictures in the panel of detail. Text always goes in as text.

import { tr } from "./words.js";

const BLUE = "0, 114, 178";
const RED = "213, 94, 0";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {(Node | string)[]} children
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
export function make(tag, children = [], properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) element.append(child);
  return element;
}

/** @param {number} value @param {number} top */
const shade = (value, top) => `rgba(${value < 0 ? RED : BLUE}, ${(0.7 * Math.abs(value)) / top})`;

/**
 * A table of numbers, shaded by size. A row that is too short is filled with `absent`.
 * @param {number[][]} matrix @param {string[]} rows @param {string[]} columns
 * @param {(value: number) => string} format @param {string} absent
 */
export function numberTable(matrix, rows, columns, format, absent) {
  const top = Math.max(...matrix.map((row) => Math.max(...row.map(Math.abs)))) || 1;
  const head = columns.map((name) => make("th", [make("span", [name])], { scope: "col" }));
  const body = matrix.map((values, i) => {
    const cells = columns.map((_, j) => {
      const cell = make("td", [j < values.length ? format(values[j]) : absent]);
      if (j < values.length) cell.style.background = shade(values[j], top);
      return cell;
    });
    return make("tr", [make("th", [rows[i]], { scope: "row" }), ...cells]);
  });
  return make("table", [make("thead", [make("tr", [make("td"), ...head])]), make("tbody", body)]);
}

/** A vector as a strip of colour, one pixel for each number. @param {number[]} vector */
export function strip(vector) {
  const canvas = make("canvas", [], {
    width: vector.length,
    height: 1,
    role: "img",
    ariaLabel: tr("{count} numbers", { count: vector.length }),
  });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  vector.forEach((value, column) => {
    pen.fillStyle = shade(value, 1.2);
    pen.fillRect(column, 0, 1, 1);
  });
  return canvas;
}
