// Changes the text of a script as it is loaded. Unlike `packages.cjs`, this reaches ES modules and private code.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { pathOf } = require("./stack.cjs");

/**
 * `rewrite` gets a script's path and a function that reads it, and gives the text to load, or nothing to leave it alone.
 * @param {(file: string, read: () => string) => string | undefined} rewrite
 */
function rewriteSources(rewrite) {
  // Every loader and compiler reads the source through one of these.
  const { readFileSync, promises: { readFile } } = fs;
  const rewritten = (file, options) => {
    const name = typeof file === "string" || file instanceof URL ? pathOf(String(file)) : "";
    const text = /\.[cm]?[jt]sx?$/.test(name) ? rewrite(name, () => readFileSync(name, "utf8")) : undefined;
    return text === undefined || typeof options === "string" || options?.encoding ? text : Buffer.from(text);
  };
  fs.readFileSync = (file, options) => rewritten(file, options) ?? readFileSync(file, options);
  fs.promises.readFile = async (file, options) => rewritten(file, options) ?? readFile(file, options);
  Module.syncBuiltinESMExports();
}

module.exports = { rewriteSources };
