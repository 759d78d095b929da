// Finds the lines of the user's code that led to a read, through source maps where there are any.
"use strict";

const { readFileSync } = require("node:fs");
const { usersFile } = require("../files.cjs");
const { cached, positionOf } = require("../positions.cjs");
const { framesAbove } = require("../stack.cjs");
const { BRIEF, runningTest } = require("./notes.cjs");

const MOST_FRAMES = 12;
const RUNNER_FILE = /^node:|\/node_modules\/(@?jest|@?vitest|expect|chai|deep-eql|pretty-format|@?sinon|should|mocha)/;
const NOT_A_NAME = /^(if|for|while|switch|catch|return|function|await|async)$/;
const DEFINITION = /(?:function\*? +|^\s*(?:(?:public|private|protected|static|async|get) +)*)#?([\w$]+) *(?:<.*>)?\((?:.*\{\s*|\s*)$|([\w$]+) *[:=] *(?:async *)?(?:function\b|\(.*\).*=>)/;

/**
 * @typedef {{ file: string, lines: string[], functions: string[], isTest: boolean }} Source
 * @typedef {{ source: Source, number: number, text: string }} Line
 */

/** @param {string} file @returns {string | null} */
function read(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return null;
  }
}

/** @type {(file: string) => Source | null} */
const sourceOf = cached((absolute) => {
  const text = read(absolute);
  if (text === null) return null;
  const { file, isTest } = usersFile(absolute);
  return { file, lines: text.split(/\r?\n/), functions: [], isTest: isTest || BRIEF.test_files.includes(file) };
});

/** @param {NodeJS.CallSite} frame @returns {Line | null} */
function lineOf(frame) {
  const position = positionOf(frame);
  const source = position && sourceOf(position.file);
  return source && { source, number: position.line, text: source.lines[position.line - 1] ?? "" };
}

/**
 * The frames above `callee`, the nearest first. A library's frame is null.
 * @param {Function} callee @returns {(Line | null)[]}
 */
function linesAbove(callee) {
  const near = runningFrames(callee, MOST_FRAMES).map(lineOf);
  // A schema or a comparison may be deep in a library.
  return near.some(Boolean) ? near : runningFrames(callee, 8 * MOST_FRAMES).map(lineOf);
}

/** A frame without a file is a built-in function, or code that a library has generated. @param {Function} callee @param {number} most */
function runningFrames(callee, most) {
  return framesAbove(callee, most).filter((frame) => (frame.getFileName() || frame.isEval()) && !frame.isAsync());
}

/** Whether the code that called `callee` is that of a test runner or of its assertions. @param {Function} callee */
function isCalledByRunner(callee) {
  return RUNNER_FILE.test(runningFrames(callee, 3)[0]?.getFileName() ?? "");
}

/**
 * The nearest line that names `key`, past libraries and helpers, or else the line that made the read.
 * @param {string} key @param {(Line | null)[]} lines @returns {{ line: Line, namesKey: boolean } | null}
 */
function callerOf(key, lines) {
  const escaped = key.replace(/[^\w]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const [word, quoted] = [`(?<![\\w$])${escaped}(?![\\w$])`, `["'\`]${escaped}["'\`]`].map((text) => new RegExp(text, "i"));
  const [own] = lines;
  if (own && word.test(own.text)) return { line: own, namesKey: true };
  const naming = lines.find((line) => line && quoted.test(line.text));
  if (naming) return { line: naming, namesKey: true };
  return own ? { line: own, namesKey: false } : null;
}

/**
 * Whether a key that the line gets from a variable may be the client's own choice, and not the response's.
 * @param {Line} line @param {string} key
 */
function mayKnow({ source, text }, key) {
  return /\b[A-Z][A-Z_0-9]+\b/.test(text) || source.lines.some((line) => line.includes(`"${key}"`) || line.includes(`'${key}'`));
}

/**
 * The name of the function that the line is in, after that of its class. Both are told by their indentation.
 * @param {Line} line
 */
function functionAround({ source, number }) {
  source.functions[number] ??= findFunction(source, number);
  return source.functions[number];
}

/** @param {Source} source @param {number} number */
function findFunction(source, number) {
  let [depth, found] = [Infinity, ""];
  for (const text of source.lines.slice(0, number).reverse()) {
    const indent = text.search(/\S/);
    if (indent < 0 || indent >= depth || /^\s*[)}]/.test(text)) continue;
    const className = /^[\w\s]*\bclass +([\w$]+)/.exec(text)?.[1];
    if (className) return [className, found].filter(Boolean).join(".");
    const name = DEFINITION.exec(text)?.slice(1).find(Boolean);
    const isAround = depth < Infinity || text.includes("=>") || text.includes("function");
    if (!found && name && !NOT_A_NAME.test(name) && isAround) found = name;
    depth = indent;
  }
  return found;
}

/** The fields that say who has read. A read that is not the client's has no line. @param {Line | null | undefined} line */
function readerOf(line) {
  const test = runningTest();
  return line && !line.source.isTest ? { ...fieldsOf(line), test } : { test };
}

/** @param {Line} line */
function fieldsOf(line) {
  return { file: line.source.file, line: line.number, function: functionAround(line) };
}

module.exports = { callerOf, fieldsOf, isCalledByRunner, lineOf, linesAbove, mayKnow, readerOf };
