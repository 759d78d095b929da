// newman, which runs a Postman collection. Each item with a request is a test.
"use strict";

const { existsSync } = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const Module = require("node:module");
const path = require("node:path");
const { linesOfItems } = require("./collections.cjs");
const { MESSAGE_LIMIT } = require("./failures.cjs");
const { isSelecting, note, noteOwner, noteResult, step, testName } = require("./notes.cjs");
const { isWarm, takeSteps } = require("./steps.cjs");

const SAFE_METHODS = /^(GET|HEAD|OPTIONS)$/;
/** A script that stores a variable, or chooses the next item. */
const HANDS_ON = /\.set\(|\bset(GlobalVariable|EnvironmentVariable|NextRequest)\(/;

/** The place of the item that is running. The taps ask for it. @type {{ file?: string, line?: number } | undefined} */
let runningItem;

/** The folders around `item`, and then the item itself. @param {any} item @returns {any[]} */
function lineageOf(item) {
  return item.parent() ? [...lineageOf(item.parent()), item] : [];
}

/** Whether later items may fail for what the scripts of `item`, or of its folders, take from its response. @param {any} item */
function handsOn(item) {
  return item.events.listeners("test").some(({ script }) => HANDS_ON.test(script?.toSource() ?? ""));
}

/** The responses from now on belong to `owner`, and any test may depend on them, until a call without one. @param {string} [owner] */
function noteShared(owner) {
  note("shared", { on: Boolean(owner) });
  noteOwner(owner);
}

/**
 * The position of the last item that must run, for the sake of the one at `wanted`. An item may need any before it.
 * Once an item has changed the server, any later change may be the one that cleans up.
 * @param {any[]} items @param {number} wanted
 */
function lastNeeded(items, wanted) {
  const isChange = (item) => !SAFE_METHODS.test(item.request.method) || /sendRequest/.test(JSON.stringify(item.events));
  return items.slice(0, wanted + 1).some(isChange) ? Math.max(wanted, items.findLastIndex(isChange)) : wanted;
}

/** Ends the run once it has had the requested items. @param {any} emitter @param {any} options @param {(item: any) => string} nameOf */
function endEarly(emitter, options, nameOf) {
  emitter.on("start", (_, { run }) => {
    const { items } = run.state;
    const names = items.map(nameOf);
    // A script may jump to any item, and the command may go on to another collection that needs all of this one.
    const mayJump = /setNextRequest/.test(JSON.stringify(emitter.summary.collection));
    if (mayJump || options.exportEnvironment || options.exportGlobals || [...step.tests].some((test) => !names.includes(test))) return;
    const last = lastNeeded(items, names.findLastIndex((name) => step.tests.has(name)));
    emitter.on("item", (_, { cursor }) => cursor.cycles === 1 && cursor.position === last && run.abort());
  });
}

/** Notes what each item does. @param {any} emitter that of one run @param {any} options those of the command line */
function follow(emitter, options) {
  // A collection may also come from a URL, which can hold a key.
  const file = existsSync(options.collection) ? path.resolve(options.collection) : undefined;
  const lines = file ? linesOfItems(file) : new Map();
  const nameOf = (item) => testName(file ?? emitter.summary.collection.name ?? "collection", lineageOf(item).map((one) => one.name));
  let started, earlierFailures, hasRequested;
  emitter.on("beforeItem", (_, { item }) => {
    [started, earlierFailures, hasRequested] = [performance.now(), emitter.summary.run.failures.length, false];
    runningItem = { file, line: lines.get(lineageOf(item).map((one) => one.parent().items.members.indexOf(one)).join("/")) };
    note("start", { test: nameOf(item) });
    if (handsOn(item)) noteShared(`${nameOf(item)}, for the later items`);
  });
  emitter.on("request", () => (hasRequested = true));
  emitter.on("item", (_, { item }) => {
    const [test, milliseconds] = [nameOf(item), performance.now() - started];
    const failures = options.suppressExitCode ? [] : emitter.summary.run.failures.slice(earlierFailures);
    runningItem = undefined;
    if (handsOn(item)) noteShared();
    note("stop", { test });
    // A script has no frames in any file, and whatever fails in it is the test's own objection.
    const raised = failures.map(({ error }) => `${error.name}: ${[error.test, error.message].filter(Boolean).join(": ")}`).join("\n");
    if (raised) note("result", { test, outcome: "failed", seconds: milliseconds / 1000, raised: raised.slice(0, MESSAGE_LIMIT), code: "" });
    else noteResult(test, hasRequested ? "passed" : "skipped", milliseconds);
  });
  if (step.tests) endEarly(emitter, options, nameOf);
}

/** @param {any} newman the package's exports */
function watchRuns(newman) {
  const { run } = newman;
  const runAndFollow = (options, callback) => {
    const emitter = run({ ...options, ...(isSelecting && { bail: false }) }, callback);
    follow(emitter, options);
    return emitter;
  };
  const runStep = async (options) => {
    // A connection that was kept from an earlier step may have been closed since.
    const requestAgents = { http: new http.Agent({ keepAlive: true }), https: new https.Agent({ keepAlive: true }) };
    const error = await new Promise((resolve) => runAndFollow({ ...structuredClone(options), reporters: [], requestAgents }, resolve));
    Object.values(requestAgents).forEach((agent) => agent.destroy());
    if (error) throw error;
  };
  newman.run = isWarm ? (options) => takeSteps(() => runStep(options)) : runAndFollow;
}

/** @param {string} script the real path of newman's program */
function start(script) {
  Object.defineProperty(process, Symbol.for("httpmut.runningItem"), { value: () => runningItem, configurable: true });
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    if (parent?.filename === script && /^\.\.\/?$/.test(request)) watchRuns(loaded);
    return loaded;
  };
}

module.exports = { start };
