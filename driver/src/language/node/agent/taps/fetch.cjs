// The tap for `fetch`. Tests replace `fetch` or hand the client their own, but they all answer with a
// `Response`. So a response is tapped when code that is no mock first looks at it.
"use strict";

const { isPromise } = require("node:util").types;
const { noteAsked, senderAbove } = require("./askers.cjs");
const { Exchange, MOCK_FILE, XHR, ask, callerOf } = require("./exchange.cjs");
const { onAwaited } = require("../awaits.cjs");
const { usersFile } = require("../files.cjs");
const { afterLoading } = require("../packages.cjs");
const { framesAbove } = require("../stack.cjs");

const HEAD = ["status", "statusText", "ok", "headers"];
const BODY = ["body", "bodyUsed", "arrayBuffer", "blob", "bytes", "formData", "json", "text"];
const MOCK_NAME = /mock|fixture|stub|fake/i;
/** The caller that stands for an application as it hands over its response. */
const APPLICATION = "application";
const MOST_REMEMBERED_URLS = 100;
/** The tracer and a mock may stand between the client and `fetch`. */
const FRAMES_OF_WRAPPERS = 6;

/**
 * For each response that has been tapped, the values that the client gets in place of its own: any
 * of `HEAD`, and as `carrier` a response with the body.
 * @type {WeakMap<object, Record<string, any>>}
 */
const replacements = new WeakMap();
/** The file whose code has made each response, until that code returns or waits. @type {WeakMap<object, string>} */
const justMadeBy = new WeakMap();
/**
 * For a clone that was made before anybody had looked at its original: that original, and the file that cloned it.
 * @type {WeakMap<object, { original: object, cloner: string }>}
 */
const origins = new WeakMap();
/** For such an original, those of its clones that nobody has looked at either. @type {WeakMap<object, Set<object>>} */
const waitingClones = new WeakMap();
/** For such an original, the replacement that it gets if it is looked at after one of its clones. */
const offers = new WeakMap();
/** The request that a real `fetch` answered with each response. */
const requestsByResponse = new WeakMap();
/** The latest requests whose URL a mock has looked at, by that URL. */
const requestsByUrl = new Map();
let latestRequest;
/** The files of the client, which are those that read responses and are not tests. */
const clientFiles = new Set();
/** How many requests an application in this process is answering. */
let serving = 0;
/** The responses that such an application has made. Whatever it does with them, they have reached no client yet. */
const unsent = new WeakSet();
/** Taps a global `Response` that such an application has sent. @type {((response: any, request: object) => void) | undefined} */
let tapAnswer;

/** @param {string} file */
function isTestFile(file) {
  const own = usersFile(file);
  return Boolean(own && (own.isTest || MOCK_NAME.test(own.file)));
}

/** The innermost of the client's files. @param {NodeJS.CallSite[]} frames @returns {string | undefined} */
function clientAmong(frames) {
  return frames.map((frame) => frame.getFileName() ?? "").find((file) => usersFile(file) && !isTestFile(file));
}

/** The folder of the installed package that a file belongs to. @param {string} file @returns {string | undefined} */
function packageOf(file) {
  return /\/.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file.replace(/^file:\/\//, ""))?.[0];
}

/**
 * Code that reads what it has only just made gets no response from anywhere, as when axios tests for streams.
 * @param {object} response @param {string} reader
 */
function readsItsOwn(response, reader) {
  const maker = justMadeBy.get(response);
  if (maker === undefined) return false;
  return packageOf(reader) ? packageOf(maker) === packageOf(reader) : maker === reader && !isTestFile(reader);
}

/** @param {object} response @param {string} maker */
function keepIfUnsent(response, maker) {
  if (serving > 0 && (maker.includes("/node_modules/hono/") || (usersFile(maker) && !isTestFile(maker)))) unsent.add(response);
  return response;
}

/**
 * Has an application in this process answer a request, and taps only the response that it ends up with.
 * @template T @param {object | undefined} request nothing if another tap sees the response
 * @param {() => T} answer gives a response, or a promise of one @returns {T}
 */
function serve(request, answer) {
  const send = (response) => (request && tapAnswer?.(response, request), response);
  let result;
  serving += 1;
  try {
    result = answer();
  } finally {
    if (!isPromise(result)) serving -= 1;
  }
  return isPromise(result) ? result.finally(() => (serving -= 1)).then(send) : send(result);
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

  const isResponse = (value) => Object.prototype.isPrototypeOf.call(Response.prototype, value);

  const tap = (response, caller) => {
    const url = response.url;
    const known = requestsByResponse.get(response) ?? requestsByUrl.get(url) ?? (caller === XHR ? latestRequest : undefined);
    const request = { method: url && "GET", ...known, url: url || (known?.url ?? "") };
    const ownHeaders = ownValue(response, "headers");
    const exchange = new Exchange(request, ownValue(response, "status"), [...ownHeaders]);
    if (exchange.isUntouched) return {};

    const headers = new Headers(ownHeaders);
    exchange.headers.forEach(([name, value]) => (value === null ? headers.delete(name) : headers.set(name, value)));
    const status = exchange.status ?? ownValue(response, "status");
    const statusText = exchange.reason ?? ownValue(response, "statusText");
    const head = { status, statusText, ok: status >= 200 && status < 300, headers };
    const body = ownValue(response, "body");
    if (exchange.id === undefined || !body || body.locked) return head;
    // The fields of an API count even if no test reads its body.
    const isEager = caller === APPLICATION && /[/+]json\b/.test(ownHeaders.get("content-type"));
    return { ...head, carrier: settled(new Response(tappedStream(body, exchange, headers, isEager), { headers })) };
  };
  const settled = (response) => (replacements.set(response, {}), response);

  /** The same replacement for another response, with a body of its own to read. */
  const shared = (replacement) => ({ ...replacement, carrier: replacement.carrier && settled(own.clone.value.call(replacement.carrier)) });

  const adopt = (response, replacement) => {
    replacements.set(response, replacement);
    // Cancelling a body ends only once all its clones are cancelled, and this one will never be read.
    if (replacement.carrier) ownValue(response, "body")?.cancel().catch(() => {});
  };

  const shareWithClones = (response, replacement) => {
    for (const clone of waitingClones.get(response) ?? []) {
      adopt(clone, shared(replacement));
      shareWithClones(clone, replacement);
    }
  };

  // A response and its clones are one response, unless a mock keeps the original as a template for many. Nobody
  // looks at a template, no real `fetch` has given it, and the client doesn't clone it.
  const lookAt = (response, caller) => {
    const { original, cloner } = origins.get(response) ?? {};
    const isClonedByClient = cloner === caller && !packageOf(caller) && !isTestFile(caller);
    if (isClonedByClient || requestsByResponse.has(original)) lookAt(original, caller);
    if (replacements.has(response) || unsent.has(response) || isClonedByClient || readsItsOwn(response, caller)) return;
    if (!isTestFile(caller) && caller !== XHR) clientFiles.add(caller);
    if (offers.has(response)) adopt(response, offers.get(response));
    else replacements.set(settled(response), tap(response, caller));
    const replacement = replacements.get(response);
    shareWithClones(response, replacement);
    if (original) {
      waitingClones.get(original).delete(response);
      offers.set(original, shared(replacement));
    }
  };

  for (const name of [...HEAD, ...BODY].filter((name) => own[name])) {
    const original = own[name].get ?? own[name].value;
    const tapped = function (...words) {
      const caller = replacements.has(this) ? "node:" : callerOf(tapped);
      if (!MOCK_FILE.test(caller) && isResponse(this)) lookAt(this, caller);
      const replacement = replacements.get(this) ?? {};
      return replacement[name] ?? original.apply((BODY.includes(name) && replacement.carrier) || this, words);
    };
    Object.defineProperty(Response.prototype, name, own[name].get ? { get: tapped } : { value: tapped });
  }

  Response.prototype.clone = function clone() {
    const replacement = replacements.get(this);
    const copy = own.clone.value.call(replacement?.carrier ?? this);
    if (replacement?.carrier) {
      Object.defineProperties(copy, Object.fromEntries(["url", "type", "redirected"].map((name) => [name, { value: this[name] }])));
    }
    if (replacement) {
      replacements.set(copy, { ...replacement, carrier: undefined });
      return copy;
    }
    if (requestsByResponse.has(this)) requestsByResponse.set(copy, requestsByResponse.get(this));
    const caller = callerOf(clone);
    if (!MOCK_FILE.test(caller)) {
      origins.set(copy, { original: this, cloner: caller });
      waitingClones.set(this, (waitingClones.get(this) ?? new Set()).add(copy));
    }
    return copy;
  };

  // A mock of `fetch` that the client is calling, or is the first to wait for, has given its answer.
  onAwaited(Response, (response, stack) => {
    if (replacements.has(response) || !isResponse(response)) return;
    const frames = stack();
    const caller = clientAmong(frames.slice(0, frames.findIndex((frame) => frame.isAsync()) + 1 || undefined));
    if (caller) lookAt(response, caller);
  });

  const construct = (target, words, newTarget) => {
    const response = Reflect.construct(target, words, newTarget);
    const caller = callerOf(construct);
    // A response that the client makes from one that it has read has been tapped already.
    if (!unsent.has(keepIfUnsent(response, caller)) && clientFiles.has(caller)) settled(response);
    justMadeBy.set(response, caller);
    Promise.resolve().then(() => justMadeBy.delete(response));
    return response;
  };
  home.Response = Response.prototype.constructor = new Proxy(Response, { construct });

  for (const name of ["json", "redirect"].filter((name) => Response[name])) {
    const apply = (make, self, words) => keepIfUnsent(Reflect.apply(make, self, words), serving > 0 ? callerOf(apply) : "");
    Response[name] = new Proxy(Response[name], { apply });
  }
  tapAnswer ??= (response, request) => {
    if (!isResponse(response) || replacements.has(response)) return;
    unsent.delete(response);
    requestsByResponse.set(response, request);
    lookAt(response, APPLICATION);
  };

  home.fetch = new Proxy(fetch, {
    apply: function apply(target, self, words) {
      const [caller, pending] = [clientAmong(framesAbove(apply, FRAMES_OF_WRAPPERS)), Reflect.apply(target, self, words)];
      const asker = senderAbove(apply);
      if (asker) noteAsked(asker, describeRequest(...words));
      // This runs before the client's own continuation, which is attached later and may never look at the response.
      const onAnswer = (response) => {
        requestsByResponse.set(response, describeRequest(...words));
        if (caller && isResponse(response)) lookAt(response, caller);
      };
      pending.then(onAnswer, () => {});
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
      requestsByUrl.set(url, (latestRequest = { method: this.method, url }));
      if (requestsByUrl.size > MOST_REMEMBERED_URLS) requestsByUrl.delete(requestsByUrl.keys().next().value);
      return url;
    },
  });
}

/**
 * A stream that reads `body` through the tap, and only as far as its own reader asks unless it `isEager`.
 * @param {ReadableStream} body @param {Exchange} exchange @param {Headers} headers @param {boolean} isEager
 */
function tappedStream(body, exchange, headers, isEager) {
  let reader;
  const pull = async (controller) => {
    reader ??= body.getReader();
    for (;;) {
      const { value, done } = await reader.read();
      const ready = exchange.pieces(value ?? "", done, (name, text) => headers.set(name, text));
      ready.forEach((piece) => controller.enqueue(new Uint8Array(piece)));
      if (done) controller.close();
      if (done || ready.length > 0) return;
    }
  };
  return new body.constructor({ pull, cancel: (reason) => (reader ?? body).cancel(reason) }, { highWaterMark: isEager ? Infinity : 0 });
}

/** @param {any} home @param {string} library */
function tapIfKnown(home, library) {
  const has = (owner, name) => Object.getOwnPropertyDescriptor(owner?.prototype ?? {}, name)?.configurable;
  const isKnown = [...HEAD, "body", "clone"].every((name) => has(home.Response, name)) && has(home.Request, "url");
  if (isKnown) tapFetchApi(home);
  else ask({ message: "unknown", library });
}

if (globalThis.fetch) tapIfKnown(globalThis, `the fetch of Node ${process.version}`);

afterLoading("undici", (undici) => undici.fetch && tapIfKnown(undici, "this version of undici"));

module.exports = { serve };
