// Follows a position in a compiled script back to its source, for the tracer and for the stack of a failure.
"use strict";

// These are saved now, because tests replace them with mocks.
const { existsSync, readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");
const { pathOf } = require("./stack.cjs");

const { parse } = JSON;
/** webpack names a source by a package, and by a path from the folder in which it was run. */
const WEBPACK_URL = /^webpack:\/\/(?:@[^/]*\/)?[^/]*\/([^?]*)/;

/** @typedef {{ map: SourceMap, folder: string }} Mapping */

/**
 * The map at a script's `sourceMappingURL`, or the map that has this `text`. Null if it can't be read.
 * @param {string} script @param {{ url?: string, text?: string }} where @returns {Mapping | null}
 */
function loadMapping(script, { url, text }) {
  try {
    const isInline = text || url.startsWith("data:");
    const file = isInline ? script : path.resolve(path.dirname(script), pathOf(url));
    const payload = parse(text || (isInline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString() : readFileSync(file, "utf8")));
    return { map: new SourceMap(payload), folder: path.resolve(path.dirname(file), pathOf(payload.sourceRoot ?? "")) };
  } catch {
    return null;
  }
}

/** The map that a script's own file names. A script that is compiled as it loads has none. @param {string} script */
function mappingOnDisk(script) {
  const text = existsSync(script) ? readFileSync(script, "utf8") : "";
  return loadMapping(script, { url: /\/\/# sourceMappingURL=(\S+)\s*$/.exec(text)?.[1] });
}

/** @param {string} folder @param {string} name a source as its map names it */
function sourcePath(folder, name) {
  const bundled = WEBPACK_URL.exec(name)?.[1];
  if (bundled === undefined) return path.resolve(folder, pathOf(name));
  const file = path.resolve(folder, bundled);
  return existsSync(file) || folder === "/" ? file : sourcePath(path.dirname(folder), name);
}

/**
 * Lines and columns count from 1. The file need not exist.
 * @param {Mapping} mapping @param {number} line @param {number} column @returns {{ file: string, line: number } | null}
 */
function originalOf({ map, folder }, line, column) {
  const { originalSource, originalLine } = map.findEntry(line - 1, column - 1);
  return originalSource ? { file: sourcePath(folder, originalSource), line: originalLine + 1 } : null;
}

module.exports = { loadMapping, mappingOnDisk, originalOf };
