// Tells the driver which requests a test makes itself, and which route serves each.
// `docs/agent.md` describes the messages `asked` and `routed`.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { existsSync } = require("node:fs");
const { ask } = require("./exchange.cjs");
const { TEST_PATH, isLibrary, usersFile } = require("../files.cjs");
const { framesAbove, pathOf } = require("../stack.cjs");

/** This is false in a probe, where nothing here takes any time. */
const wantsAskers = existsSync(`${process.env.HTTPMUT_SLOT}/tap/wants-askers`);
const { positionOf } = wantsAskers ? require("../positions.cjs") : {};

const MOST_FRAMES = 200;
/** The files that call a server's handlers. A handler is no test, even if a test file defines it. */
const DISPATCHER = /^node:_http_server$|\/(router(\/lib)?\/layer|fastify\/lib\/handle-?request|hono-base|hono\/dist(\/cjs)?\/compose|koa-compose\/index)\.js$/i;

/** @typedef {{ file?: string, line?: number, answerer?: "application" }} Asker */

/** Who has asked a library for the request that it is about to make. @type {AsyncLocalStorage<Asker[]>} */
const waiting = new AsyncLocalStorage();

/** The script that a process was started with doesn't count as such, since it may be a server or a client's program. @param {string} absolute */
function isOfTests(absolute) {
  const holder = process[Symbol.for("httpmut.runningTest")]?.()?.split("::")[0];
  return TEST_PATH.test(usersFile(absolute).file) || absolute.endsWith(`/${holder}`);
}

/**
 * The test's line that led to `callee`, unless any other code of the project is on the way.
 * @param {Function} callee @param {"application"} [answerer] @returns {Asker | null}
 */
function askerAbove(callee, answerer) {
  if (!wantsAskers) return null;
  const frames = framesAbove(callee, MOST_FRAMES);
  const fileOf = (frame) => pathOf(frame.getFileName() ?? "");
  const own = frames.filter((frame) => !isLibrary(fileOf(frame)));
  // Frames that only wait prove nothing, since a client that returns a library's promise leaves none.
  if (own.length === 0 || own[0].isAsync() || !own.map(fileOf).every(isOfTests)) return null;
  if (frames.slice(frames.indexOf(own[0])).some((frame) => DISPATCHER.test(fileOf(frame)))) return null;
  // A bundle with a test's name may hold the client too.
  const positions = own.map(positionOf).filter(Boolean);
  if (positions.length === 0 || !positions.every(({ file }) => isOfTests(file))) return null;
  const { file, line } = positions.at(-1);
  return { file: usersFile(file).file, line, answerer };
}

/**
 * Calls `start`, and gives the first request that this leads to, now or later, to `asker`.
 * @template T @param {Asker | null} asker @param {() => T} start @returns {T}
 */
function onBehalfOf(asker, start) {
  return asker ? waiting.run([asker], start) : start();
}

/** Who makes the request that the caller of `callee` sends. @param {Function} callee @returns {Asker | null} */
function senderAbove(callee) {
  if (!wantsAskers) return null;
  const item = process[Symbol.for("httpmut.runningItem")]?.();
  if (item) return { file: item.file && usersFile(item.file)?.file, line: item.line };
  return waiting.getStore()?.pop() ?? askerAbove(callee);
}

/** @param {Asker | null} asker @param {{ method: string, url: string }} request */
function noteAsked(asker, { method, url }) {
  if (asker) ask({ message: "asked", method, url, ...asker });
}

/** @param {{ method: unknown, url: unknown }} request @param {unknown} route nothing is sent unless this is a text */
function noteRouted({ method, url }, route) {
  if (typeof route === "string") ask({ message: "routed", method: String(method), url: String(url), route });
}

module.exports = { askerAbove, noteAsked, noteRouted, onBehalfOf, senderAbove, wantsAskers };
