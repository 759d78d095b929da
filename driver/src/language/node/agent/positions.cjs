// Finds the place in the user's source that a frame stands for, whichever tool has compiled its script.
"use strict";

// This is saved now, because tests replace it with a mock.
const { existsSync } = require("node:fs");
const path = require("node:path");
const { isLibrary } = require("./files.cjs");
const { inEveryRealm } = require("./realms.cjs");
const { loadMapping, originalOf } = require("./source_maps.cjs");
const { pathOf } = require("./stack.cjs");

/** @template T @param {(key: string) => T} compute @returns {(key: string) => T} */
function cached(compute) {
  const known = new Map();
  return (key) => (known.has(key) || known.set(key, compute(key)), known.get(key));
}

/** The URL of each script's source map, as the debugger knows it. */
const mapUrls = new Map();
let debuggerSession;

function listenToDebugger() {
  debuggerSession = new (require("node:inspector").Session)();
  debuggerSession.connect();
  debuggerSession.on("Debugger.scriptParsed", ({ params: { url, sourceMapURL } }) => {
    if (sourceMapURL && !isLibrary(pathOf(url))) mapUrls.set(pathOf(url), sourceMapURL);
  });
  debuggerSession.post("Debugger.enable");
  debuggerSession.post("Debugger.setSkipAllPauses", { skip: true });
}

/** In Vitest's `vm` pools, the state of a worker is in the context of its test file. @type {WeakRef<any>[]} */
const contexts = [];
inEveryRealm((_, context) => context && contexts.push(new WeakRef(context)));

/** From version 5 on, Vitest keeps a map beside its script, where no debugger sees it. @param {string} script */
function mapOfVitest(script) {
  const mapIn = (home) => home?.__vitest_worker__?.evaluatedModules?.getModuleById(script)?.meta?.sourceMap;
  return [globalThis, ...contexts.map((context) => context.deref())].map(mapIn).findLast(Boolean);
}

const mappingOf = cached((script) => {
  if (!debuggerSession) listenToDebugger();
  return loadMapping(script, { url: mapUrls.get(script), text: mapOfVitest(script) });
});

const isSource = cached((file) => !isLibrary(file) && existsSync(file));

/** @param {NodeJS.CallSite} frame @returns {{ file: string, line: number } | null} null for a library's frame */
function positionOf(frame) {
  const script = pathOf(frame.getFileName() ?? "");
  if (isLibrary(script)) return null;
  const mapping = mappingOf(script);
  const original = mapping ? originalOf(mapping, frame.getLineNumber(), frame.getColumnNumber()) : { file: script, line: frame.getLineNumber() };
  if (!original || isSource(original.file)) return original;
  // Some tools name the source by a path from another folder, but keep the script's own name.
  return path.basename(script) === path.basename(original.file) && isSource(script) ? { ...original, file: script } : null;
}

module.exports = { cached, positionOf };
