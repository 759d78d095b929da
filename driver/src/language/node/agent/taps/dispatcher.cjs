// The tap for undici's dispatchers, which `request`, `stream`, `pipeline` and `dispatch` all go through.
// It sits below the interceptors, such as those for retries and errors, and above `MockAgent`'s replies.
"use strict";

const { noteAsked, senderAbove } = require("./askers.cjs");
const { Exchange, ask, pairsOf, setHeader } = require("./exchange.cjs");
const { afterLoading } = require("../packages.cjs");

/** The options of the requests that are tapped. An agent hands them to a pool, and that to a client, maybe later. */
const tappedOptions = new WeakSet();
/** The handlers of those requests, since a dispatcher on the way may copy the options. */
const tappedHandlers = new WeakSet();
const tappedPrototypes = new WeakSet();

/**
 * A handler that passes the response through the tap to `handler`. It has just the methods that `handler` has,
 * because undici tells by those whether a handler is of its older or its newer kind.
 * @param {any} handler @param {{ method: string, url: string }} request
 */
function tappedHandler(handler, request) {
  let exchange, setInAll;
  /** A head that states the length of a body which may change waits here, with that body, until it is complete. */
  let held;

  /**
   * @param {number} status @param {any[]} forms the headers, in each form that the handler can get them
   * @param {(status: number, reason?: string) => unknown} handOn
   */
  const passHead = (status, forms, handOn) => {
    const pairs = pairsOf(forms[0]);
    exchange = new Exchange(request, status, pairs);
    setInAll = (name, value) => forms.forEach((headers) => setHeader(headers, name, value, Buffer.from));
    exchange.headers.forEach(([name, value]) => setInAll(name, value));
    const sendHead = () => handOn(exchange.status ?? status, exchange.reason);
    // An interceptor may act on any other status at once, and want no body.
    const isSuccess = (exchange.status ?? status) < 300;
    if (exchange.id === undefined || !isSuccess || !pairs.some(([name]) => name === "content-length")) return sendHead();
    held = { sendHead, pieces: [] };
    return true;
  };

  /** @param {Uint8Array | string} bytes @param {boolean} last @param {(ready: Uint8Array) => unknown} handOn */
  const passBody = (bytes, last, handOn) => {
    if (exchange?.id === undefined) return bytes.length === 0 || handOn(bytes);
    let ready = exchange.pieces(bytes, last, setInAll);
    if (held) {
      held.pieces.push(...ready);
      if (!last) return true;
      ready = held.pieces;
      releaseHead();
    }
    return ready.map((piece) => handOn(piece)).at(-1) ?? true;
  };

  const releaseHead = () => {
    const waiting = held;
    held = undefined;
    waiting?.sendHead();
  };

  const methods = {
    onResponseStart: (controller, status, headers, reason) =>
      passHead(status, [headers, controller?.rawHeaders], (code, text) => handler.onResponseStart(controller, code, headers, text ?? reason)),
    onResponseData: (controller, bytes) => passBody(bytes, false, (ready) => handler.onResponseData(controller, ready)),
    onResponseEnd(controller, trailers) {
      passBody("", true, (ready) => handler.onResponseData?.(controller, ready));
      return handler.onResponseEnd(controller, trailers);
    },
    onResponseError(controller, error) {
      releaseHead();
      return handler.onResponseError(controller, error);
    },

    onHeaders: (status, headers, resume, reason) =>
      passHead(status, [headers], (code, text) => handler.onHeaders(code, headers, resume, text ?? reason)),
    onData: (bytes) => passBody(bytes, false, (ready) => handler.onData(ready)),
    onComplete(trailers) {
      passBody("", true, (ready) => handler.onData?.(ready));
      return handler.onComplete(trailers);
    },
    onError(error) {
      releaseHead();
      return handler.onError(error);
    },
  };
  const get = (_, key) => {
    if (typeof handler[key] !== "function" || key === "constructor") return handler[key];
    return Object.hasOwn(methods, key) ? methods[key] : handler[key].bind(handler);
  };
  return new Proxy(handler, { get });
}

/** @param {any} dispatcher @param {any} options */
function describeRequest(dispatcher, { method, origin, path, headers, body }) {
  // A client or a pool has an origin of its own, under a symbol that undici doesn't export.
  const own = Object.getOwnPropertySymbols(dispatcher).find((symbol) => symbol.description === "url");
  const base = String(origin ?? dispatcher[own]?.origin ?? "http://localhost").replace(/\/$/, "");
  const url = String(path).startsWith("/") ? base + path : String(path);
  // Reading an iterator would use it up.
  return { method: String(method ?? "GET"), url, headers: headers?.next ? [] : pairsOf(headers), body };
}

/** @param {Function} dispatch */
function tappedDispatch(dispatch) {
  return function tapAndDispatch(options, handler) {
    if (!options || typeof options !== "object" || !handler || typeof handler !== "object") {
      return dispatch.call(this, options, handler);
    }
    // `fetch` always has the option `upgrade`, and has a tap of its own. jsdom has `opaque` too.
    const isOfFetch = "upgrade" in options && !("opaque" in options);
    const isForOthers = isOfFetch || Boolean(options.upgrade) || options.method === "CONNECT";
    if (isForOthers || tappedOptions.has(options) || tappedHandlers.has(handler)) return dispatch.call(this, options, handler);
    const request = describeRequest(this, options);
    noteAsked(senderAbove(tapAndDispatch), request);
    // The copy keeps a retry with the same options from being taken for this request.
    const [copy, tapped] = [{ ...options }, tappedHandler(handler, request)];
    tappedOptions.add(copy);
    tappedHandlers.add(tapped);
    return dispatch.call(this, copy, tapped);
  };
}

/** A mock's constructor gives it a `dispatch` of its own. @param {any} prototype */
function tapOwnDispatch(prototype) {
  const inherited = prototype.dispatch;
  Object.defineProperty(prototype, "dispatch", {
    get: () => inherited,
    set(dispatch) {
      Object.defineProperty(this, "dispatch", { value: tappedDispatch(dispatch), writable: true, configurable: true, enumerable: true });
    },
    configurable: true,
  });
}

afterLoading("undici", ({ Client, MockClient, MockPool, SnapshotAgent, getGlobalDispatcher }) => {
  const base = Client && Object.getPrototypeOf(Client.prototype);
  if (!base || !Object.hasOwn(base, "dispatch")) return void ask({ message: "unknown", library: "this version of undici" });
  // The global dispatcher is that of Node's own copy of undici, if that was loaded first.
  const ofNode = Object.getPrototypeOf(Object.getPrototypeOf(getGlobalDispatcher()));
  for (const prototype of [base, SnapshotAgent?.prototype, ofNode]) {
    if (!prototype || !Object.hasOwn(prototype, "dispatch") || tappedPrototypes.has(prototype)) continue;
    tappedPrototypes.add(prototype);
    prototype.dispatch = tappedDispatch(prototype.dispatch);
  }
  for (const mock of [MockClient, MockPool].filter(Boolean)) tapOwnDispatch(mock.prototype);
});
