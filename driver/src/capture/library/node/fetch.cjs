// The tap for `fetch`. Tests replace `fetch` or hand the client their own, but they all answer with a
// `Response`. So a response is tapped when code that is no mock first looks at it.
"use strict";

const Module = require("node:module");
const path = require("node:path");
const { Exchange, MOCK_FILE, ask, callerOf } = require("./exchange.cjs");

const HEAD = ["status", "statusText", "ok", "headers"];
const BODY = ["body", "bodyUsed", "arrayBuffer", "blob", "bytes", "formData", "json", "text"];
const TEST_FILE = /test|spec|mock|fixture|stub|fake/i;
const MOST_REMEMBERED_URLS = 100;

/**
 * For each response that has been tapped, the values that the client gets in place of its own: any
 * of `HEAD`, and as `carrier` a response with the body.
 * @type {WeakMap<object, Record<string, any>>}
 */
const replacements = new WeakMap();
/** The request that a real `fetch` answered with each response. */
const requestsByResponse = new WeakMap();
/** The latest requests whose URL a mock has looked at, by that URL. */
const requestsByUrl = new Map();
/** The files of the client, which are those that read responses and are not tests. */
const clientFiles = new Set();

/** @param {string} file */
function isTestFile(file) {
  const plain = file.replace(/^file:\/\//, "");
  return plain === process.argv[1] || TEST_FILE.test(path.relative(process.cwd(), plain));
}

/** @param {any} input @param {any} [init] */
function describeRequest(input, init) {
  const method = String(init?.method ?? input?.method ?? "GET");
  return { method, url: String(input?.url ?? input), body: init?.body };
}

/** Taps the `Response`, `Request` and `fetch` of the global object, or of the package undici. @param {any} home */
function tapFetchApi(home) {
  const { Response, Request, Headers, fetch } = home;
  const own = Object.getOwnPropertyDescriptors(Response.prototype);
  const ownValue = (response, name) => own[name].get.call(response);

  const tap = (response) => {
    const url = response.url;
    const known = requestsByResponse.get(response) ?? requestsByUrl.get(url);
    const request = { method: url && "GET", ...known, url: url || (known?.url ?? "") };
    const ownHeaders = ownValue(response, "headers");
    const exchange = new Exchange(request, ownValue(response, "status"), [...ownHeaders]);
    if (exchange.isUntouched) return {};

    const headers = new Headers(ownHeaders);
    exchange.headers.forEach(([name, value]) => (value === null ? headers.delete(name) : headers.set(name, value)));
    const { status, reason } = exchange;
    const head = status === undefined ? {} : { status, statusText: reason, ok: status >= 200 && status < 300 };
    const body = ownValue(response, "body");
    if (exchange.id === undefined || !body || body.locked) return { ...head, headers };
    const carrier = new Response(tappedStream(body, exchange, headers), { headers });
    replacements.set(carrier, {});
    return { ...head, headers, carrier };
  };

  for (const name of [...HEAD, ...BODY].filter((name) => own[name])) {
    const original = own[name].get ?? own[name].value;
    const tapped = function (...words) {
      const caller = replacements.has(this) ? "node:" : callerOf(tapped);
      if (!MOCK_FILE.test(caller) && Object.prototype.isPrototypeOf.call(Response.prototype, this)) {
        if (!isTestFile(caller)) clientFiles.add(caller);
        replacements.set(this, {});
        replacements.set(this, tap(this));
      }
      const replacement = replacements.get(this) ?? {};
      return replacement[name] ?? original.apply((BODY.includes(name) && replacement.carrier) || this, words);
    };
    Object.defineProperty(Response.prototype, name, own[name].get ? { get: tapped } : { value: tapped });
  }

  // The clone of a response that nobody has looked at is one of its own, as when a mock keeps a template.
  Response.prototype.clone = function () {
    const replacement = replacements.get(this);
    const clone = own.clone.value.call(replacement?.carrier ?? this);
    if (replacement?.carrier) {
      const head = [...HEAD, "url", "type", "redirected"].map((name) => [name, { value: this[name] }]);
      Object.defineProperties(clone, Object.fromEntries(head));
    }
    if (replacement) replacements.set(clone, { ...replacement, carrier: undefined });
    else if (requestsByResponse.has(this)) requestsByResponse.set(clone, requestsByResponse.get(this));
    return clone;
  };

  // A response that the client makes from one that it has read has been tapped already.
  const construct = (target, words, newTarget) => {
    const response = Reflect.construct(target, words, newTarget);
    if (clientFiles.size > 0 && clientFiles.has(callerOf(construct))) replacements.set(response, {});
    return response;
  };
  home.Response = Response.prototype.constructor = new Proxy(Response, { construct });

  home.fetch = new Proxy(fetch, {
    apply(target, self, words) {
      const pending = Reflect.apply(target, self, words);
      // This runs before the client's own continuation, which is attached later.
      pending.then((response) => requestsByResponse.set(response, describeRequest(...words)), () => {});
      return pending;
    },
  });
  rememberRequests(Request);
}

/** A mock gives a response its URL, but not the method. @param {any} Request */
function rememberRequests(Request) {
  const { get } = Object.getOwnPropertyDescriptor(Request.prototype, "url");
  Object.defineProperty(Request.prototype, "url", {
    get() {
      const url = get.call(this);
      requestsByUrl.delete(url);
      requestsByUrl.set(url, { method: this.method, url });
      if (requestsByUrl.size > MOST_REMEMBERED_URLS) requestsByUrl.delete(requestsByUrl.keys().next().value);
      return url;
    },
  });
}

/**
 * A stream that reads `body` through the tap, and only as far as its own reader asks.
 * @param {ReadableStream} body @param {Exchange} exchange @param {Headers} headers
 */
function tappedStream(body, exchange, headers) {
  let reader;
  const pull = async (controller) => {
    reader ??= body.getReader();
    for (;;) {
      const { value, done } = await reader.read();
      const ready = exchange.body(value ?? "", done, (name, text) => headers.set(name, text));
      if (ready.length > 0) controller.enqueue(new Uint8Array(ready));
      if (done) controller.close();
      if (done || ready.length > 0) return;
    }
  };
  return new body.constructor({ pull, cancel: (reason) => (reader ?? body).cancel(reason) }, { highWaterMark: 0 });
}

/** @param {any} home @param {string} library */
function tapIfKnown(home, library) {
  const has = (owner, name) => Object.getOwnPropertyDescriptor(owner?.prototype ?? {}, name)?.configurable;
  const isKnown = [...HEAD, "body", "clone"].every((name) => has(home.Response, name)) && has(home.Request, "url");
  if (isKnown) tapFetchApi(home);
  else ask({ message: "unknown", library });
}

if (globalThis.fetch) tapIfKnown(globalThis, `the fetch of Node ${process.version}`);

const tappedPackages = new WeakSet();
const load = Module._load;
Module._load = function (request, ...rest) {
  const loaded = load.call(this, request, ...rest);
  if (/^undici$|\/undici\/index\.js$/.test(request) && loaded?.fetch && !tappedPackages.has(loaded)) {
    tappedPackages.add(loaded);
    tapIfKnown(loaded, "this version of undici");
  }
  return loaded;
};
