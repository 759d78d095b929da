// Reads httpmut's request, and notes what each test did. `docs/agent.md` describes both.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { describeError } = require("./failures.cjs");

// These are saved now, because tests replace them with mocks.
const { openSync, writeSync, closeSync, existsSync, readFileSync } = fs;
const { parse, stringify } = JSON;

const log = process.env.HTTPMUT_LOG;
const startFolder = process.cwd();
const isSelecting = process.env.HTTPMUT_SELECT === "node";
const isTapping = Boolean(process.env.HTTPMUT_TAPS);
/** The tests of this process that have started and not stopped. */
const runningTests = new Set();

/**
 * The present step. Its tests and their files are null if all tests are to run.
 * @type {{ name?: string, tests: Set<string> | null, files: string[] | null, hasFailed: boolean }}
 */
const step = { tests: null, files: null, hasFailed: false };

function readStep() {
  const file = isSelecting && log && path.join(path.dirname(log), "tests.json");
  if (!file || !existsSync(file)) return;
  const { name, lists } = parse(readFileSync(file, "utf8").split("\n")[0]);
  const files = new Set(lists.flat().map((test) => path.resolve(startFolder, test.split("::")[0])));
  Object.assign(step, { name, tests: new Set(lists.flat()), files: [...files], hasFailed: false });
}

/** @param {string} test */
function isRequested(test) {
  return step.tests === null || step.tests.has(test);
}

/** @param {string} kind @param {object} [fields] */
function note(kind, fields) {
  if (kind === "start" || kind === "resume") runningTests.add(fields.test);
  if (kind === "stop") runningTests.delete(fields.test);
  if (kind === "broken" || fields?.outcome === "failed") step.hasFailed = true;
  const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
  const line = stringify({ plugin: "node", process: process.pid, note: kind, ...fields }, wellFormed);
  const file = openSync(log, "a");
  writeSync(file, `N ${line}\n`);
  closeSync(file);
}

/**
 * @param {string} test @param {"passed" | "failed" | "skipped"} outcome
 * @param {number} [milliseconds] @param {any} [error]
 */
function noteResult(test, outcome, milliseconds, error) {
  const failure = outcome === "failed" ? describeError(error) : undefined;
  note("result", { test, outcome, seconds: (milliseconds ?? 0) / 1000, ...failure });
}

/** Says that `name` owns the captured responses from now on, until a call without a name. @param {string} [name] */
function noteOwner(name) {
  if (isTapping) note("owner", { name: name ?? null });
}

/** @param {string} group @param {any} error */
function noteBroken(group, error) {
  note("broken", { group, ...describeError(error) });
}

/** @param {string} file @returns {string} */
function fileName(file) {
  return path.relative(startFolder, file);
}

/** @param {string} file @param {string[]} titles @returns {string} */
function testName(file, titles) {
  return `${fileName(file)}::${titles.join(" > ")}`.replace(/[\n\0]/g, " ");
}

readStep();

module.exports = {
  fileName,
  isRequested,
  isSelecting,
  isTapping,
  log,
  note,
  noteBroken,
  noteOwner,
  noteResult,
  readStep,
  runningTests,
  startFolder,
  step,
  testName,
};
