// Describes the exception that failed a test.
"use strict";

// These are saved now, because tests replace them with mocks.
const { existsSync, readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { inspect } = require("node:util");
const { mappingOnDisk, originalOf } = require("../source_maps.cjs");
const { pathOf } = require("../stack.cjs");

const MESSAGE_LIMIT = 4000;
const DEEPEST_DIFFERENCE = 8;
const FRAME = /^\s+at (async )?(?:(.*?) \()?(.+?)(?::(\d+):(\d+))?\)?$/gm;
/** The engine and zod throw these with no frame of their own, so one is thrown on purpose only by a line that makes it. */
const ENGINE_ERROR = /^(Type|Range|Syntax|Reference|URI|\$?Zod)Error$/;
/** A client may catch the engine's error, and throw a plain `Error` that has only the same message. */
const ENGINE_MESSAGE = /^(TypeError: )?Cannot (read|destructure) propert/;
const MOCK_FRAME = /\/node_modules\/(nock|msw|fetch-mock|@pollyjs)\//;
const TIME_LIMIT = /timed out (in|after) \d|timeout of \d+ ?ms/i;

/** @param {string} name a path or a URL @returns {string} nothing for a library's file */
function ownPath(name) {
  // Mocha takes the working folder out of the paths in a stack.
  const file = resolve(pathOf(name));
  return /^node:|<|^native$|^index \d/.test(name) || /\/(node_modules\/|_httpmut_)/.test(file) ? "" : file;
}

/** The source map of each script that a stack has named. */
const mappings = new Map();

/**
 * A stack names a built script unless the runner has followed its source map.
 * @param {string} name @param {number} line @param {number} column @returns {[string, number]}
 */
function inSource(name, line, column) {
  const script = ownPath(name);
  if (!mappings.has(script)) mappings.set(script, mappingOnDisk(script));
  const original = mappings.get(script) && originalOf(mappings.get(script), line, column);
  return original && existsSync(original.file) ? [original.file, original.line] : [name, line];
}

/** @param {any} error @returns {{ file: string, line: number, function: string, awaits?: boolean }[]} */
function framesOf(error) {
  const frame = (file, line, name) => ({ file: ownPath(file), line: Number(line ?? 0), function: (name ?? "").replace(/^Object\.|^exports\.|^Module\.|<anonymous>| \[as .*/g, "") });
  // Vitest has put these through its source maps.
  if (error?.stacks?.length > 0) return error.stacks.map(({ file, line, method }) => frame(file, line, method));
  const found = [...String(error?.stack ?? "").matchAll(FRAME)];
  return found.map(([, async, name, file, line = 0, column]) => ({ ...frame(...inSource(file, Number(line), Number(column)), name), awaits: Boolean(async) }));
}

/** @param {{ file: string, line: number }} [frame] @returns {string} nothing for a library's frame */
function codeOf(frame) {
  return existsSync(frame?.file ?? "") ? (readFileSync(frame.file, "utf8").split("\n")[frame.line - 1] ?? "") : "";
}

/**
 * Leaves out the frames of a library that has only wrapped what the user's code threw, as got does for its hooks.
 * @template {{ file: string, line: number }} T @param {any} error @param {T[]} frames @returns {T[]}
 */
function unwrapped(error, frames) {
  const own = frames.findIndex((frame) => frame.file);
  const isWrapper = own > 0 && !ENGINE_ERROR.test(error.name) && !ENGINE_MESSAGE.test(error.message);
  return isWrapper && /^\s*(if \(.*\) )?throw new /.test(codeOf(frames[own])) ? frames.slice(own) : frames;
}

/** @param {any} error @param {{ file: string, line: number }} [innermost] @returns {string | null} */
function thrownBy(error, innermost) {
  // The errors of axios, got, ky, superagent and Octokit all have the response.
  if ((error?.response?.status ?? error?.response?.statusCode) >= 300) return "status-check";
  const isCheck = error?.matcherResult || /^(Jest)?AssertionError/.test(error?.name);
  if (isCheck || TIME_LIMIT.test(error?.message ?? error)) return "assertion";
  if (MOCK_FRAME.test(String(error?.stack).match(FRAME)?.[0] ?? "")) return "mock";
  if (error?.constructor?.name === "Error" && ENGINE_MESSAGE.test(error.message)) return null;
  if (!ENGINE_ERROR.test(error?.name)) return "statement";
  return codeOf(innermost).includes(`${error.name}(`) ? "statement" : null;
}

/** The parts in which two values differ. An assertion's own message may leave them out. */
function* differences(left, right, depth) {
  if (Object.is(left, right)) return;
  if (depth === 0 || ![left, right].every((value) => value && typeof value === "object" && Object.keys(value).length > 0)) {
    return yield [left, right].map((value) => (typeof value === "string" ? value : inspect(value)).slice(0, MESSAGE_LIMIT / 2));
  }
  for (const key of Object.keys({ ...left, ...right })) yield* differences(left[key], right[key], depth - 1);
}

/** The fields of a note about `error`. @param {any} error */
function describeError(error) {
  // A failed `expect` of Jest throws a plain `Error`, which only `matcherResult` tells from others.
  const kind = error?.matcherResult ? "AssertionError" : (error?.name ?? "Error");
  const fields = { raised: `${kind}: ${error?.message ?? inspect(error)}`.slice(0, MESSAGE_LIMIT), code: "" };
  try {
    const frames = unwrapped(error, framesOf(error));
    // A class that extends `Error` need not set its name. Of an error's class, Vitest hands on only a text.
    const className = /\w+(Error|Exception)\b/.exec(error?.constructor?.name ?? error?.constructor)?.[0];
    const type = kind === "Error" && className ? className : String(kind);
    fields.thrown = { type, by: thrownBy(error, frames[0]), frames };
    const { actual, expected } = error?.matcherResult ?? error ?? {};
    for (const pair of error?.diff ? [[error.diff]] : differences(actual, expected, DEEPEST_DIFFERENCE)) {
      fields.code += `${pair.join(" != ").slice(0, MESSAGE_LIMIT)}\n`;
      if (fields.code.length > MESSAGE_LIMIT) break;
    }
  } catch {
    // A getter of the user's has thrown, or a file is gone. What is known by now is enough.
  }
  return fields;
}

module.exports = { MESSAGE_LIMIT, describeError, ownPath };
