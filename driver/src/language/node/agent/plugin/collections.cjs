// Finds the lines of the items in the file of a Postman collection.
"use strict";

const { readFileSync } = require("node:fs");

/** A string, which is a key if a colon follows, or a character that gives JSON its structure or its lines. */
const TOKEN = /"((?:[^"\\]|\\.)*)"([ \t]*:)?|[[\]{},\n]/g;

/** The line of each item's name, by the item's positions in its folders, such as `0/2`. @param {string} file @returns {Map<string, number>} */
function linesOfItems(file) {
  const lines = new Map();
  // The keys and indexes that lead to the present token.
  const steps = [];
  let line = 1;
  for (const [token, key, colon] of readFileSync(file, "utf8").matchAll(TOKEN)) {
    if (token === "\n") line += 1;
    else if (token === "{" || token === "[") steps.push(token === "[" ? 0 : "");
    else if (token === "}" || token === "]") steps.pop();
    else if (token === "," && typeof steps.at(-1) === "number") steps.push(steps.pop() + 1);
    else if (colon) steps.splice(-1, 1, key);
    const pointer = colon && key === "name" && /^(?:collection\/)?((?:item\/\d+\/)+)name$/.exec(steps.join("/"));
    if (pointer) lines.set(pointer[1].match(/\d+/g).join("/"), line);
  }
  return lines;
}

module.exports = { linesOfItems };
