// Reads what the driver has told the tracer, and writes the tracer's notes.
// `docs/agent.md` describes them.
"use strict";

// These are saved now, because tests replace them with mocks.
const { closeSync, openSync, readFileSync, writeSync } = require("node:fs");
const path = require("node:path");
const { threadId } = require("node:worker_threads");
const { parse, stringify } = JSON;

const FOLDER = path.resolve(__dirname, "../..");
const BRIEF = parse(readFileSync(path.join(FOLDER, "brief.json"), "utf8"));
const written = new Set();

/** @returns {string | null} */
function runningTest() {
  return process[Symbol.for("httpmut.runningTest")]?.() ?? null;
}

/**
 * Writes a note at once, since the process may end without warning. A repeated note is left out.
 * @param {string} kind @param {object} fields
 */
function note(kind, fields) {
  if (BRIEF.is_handing) return;
  const line = stringify({ [kind]: fields }, (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value));
  if (written.has(line)) return;
  written.add(line);
  const file = openSync(path.join(FOLDER, "notes", `node-${process.pid}-${threadId}`), "a");
  writeSync(file, `${line}\n`);
  closeSync(file);
}

module.exports = { BRIEF, note, runningTest };
