// Hands single lines the wrong values that the driver asks for. `docs/agent.md` describes its file.
"use strict";

// These are saved now, because tests replace them with mocks.
const { appendFileSync, readFileSync, statSync } = require("node:fs");
const path = require("node:path");
const { BRIEF, runningTest } = require("./notes.cjs");

const { parse } = JSON;
const LOG = process.env.HTTPMUT_LOG ?? "";
const FILE = path.join(path.dirname(LOG), "served-handed");

let version;
let reads = [];

/** @param {string} line */
function parsedRead(line) {
  const read = parse(line);
  for (const edit of read.edits) edit.old = parse(edit.from);
  return read;
}

/** The reads of `key` that get a wrong value in this step, which may have begun since the last call. @param {string | null} key */
function readsOf(key) {
  const found = statSync(FILE, { throwIfNoEntry: false });
  const now = found && `${found.ino} ${found.mtimeMs} ${found.size}`;
  if (now !== version) reads = found ? readFileSync(FILE, "utf8").trim().split("\n").map(parsedRead) : [];
  version = now;
  return reads.filter((read) => read.key === key);
}

/**
 * A copy of as much of `value` as changes. A key that is to be missing gives undefined.
 * @param {any} value @param {{ path: string[], from: string | null, old: any, to: string | null }[]} edits @param {number} depth
 */
function edited(value, edits, depth) {
  const own = edits.find(({ path: steps, from, old }) => steps.length === depth && (from === null || old === value));
  if (own) return own.to === null ? undefined : parse(own.to);
  const inside = edits.filter(({ path: steps }) => steps.length > depth);
  if (inside.length === 0 || typeof value !== "object" || value === null) return value;
  const copy = Array.isArray(value) ? value.slice() : Object.assign(Object.create(Object.getPrototypeOf(value)), value);
  for (const step of new Set(inside.map(({ path: steps }) => steps[depth]))) {
    const inner = edited(value[step], inside.filter(({ path: steps }) => steps[depth] === step), depth + 1);
    if (step === "-" && Array.isArray(copy)) copy.push(inner);
    else if (step === "-" || step in value) copy[step] = inner;
  }
  return copy;
}

/** What `line` gets for the `value` that it reads. @param {any} line @param {string} part @param {string | null} key @param {any} value */
function handed(line, part, key, value) {
  if (!BRIEF.is_handing || !line || value === undefined) return value;
  const isHere = (read) => read.file === line.source.file && read.line === line.number && read.part === part;
  const own = readsOf(key).filter((read) => isHere(read) && [null, runningTest()].includes(read.test));
  for (const { proof } of own) appendFileSync(LOG, `${proof}\n`);
  return edited(value, own.flatMap((read) => read.edits), 0);
}

module.exports = { handed, readsOf };
