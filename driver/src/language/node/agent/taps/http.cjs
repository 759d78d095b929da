// The tap for `node:http` and `node:https`. It sits where a request hands its response to the client,
// which a mock's requests do too.
"use strict";

const http = require("node:http");
const https = require("node:https");
const { syncBuiltinESMExports } = require("node:module");
const { noteAsked, senderAbove, wantsAskers } = require("./askers.cjs");
const { Exchange, MOCK_FILE, callerOf, pairsOf, setHeader } = require("./exchange.cjs");

const { ClientRequest } = http;
const { emit, on } = ClientRequest.prototype;

/** The requests that a mock makes for itself, in order to answer one of the client's. */
const requestsOfMocks = new WeakSet();

/** @this {ClientRequest} @param {string} event @param {...any} rest */
function watchListeners(event, ...rest) {
  const caller = event === "response" ? callerOf(watchListeners) : "node:";
  if (MOCK_FILE.test(caller) && !caller.startsWith("node:")) requestsOfMocks.add(this);
  return on.call(this, event, ...rest);
}

/** @this {ClientRequest} @param {string} event @param {...any} rest */
function tapAndEmit(event, ...rest) {
  if (event === "response" && !requestsOfMocks.has(this) && rest[0]?.rawHeaders) tap(this, rest[0]);
  return emit.call(this, event, ...rest);
}

/** @param {ClientRequest} request */
function describeRequest(request) {
  const host = request.getHeader("host") ?? request.host ?? "localhost";
  // A mock's request may lack what the client left to Node's defaults.
  const [method, path] = [request.method || "GET", request.path || "/"];
  const url = path.includes("://") ? path : `${request.protocol ?? "http:"}//${host}${path}`;
  return { method, url, headers: pairsOf(request.getHeaders()) };
}

/** @param {ClientRequest} request @param {import("node:http").IncomingMessage} response */
function tap(request, response) {
  const asSent = (name) => response.rawHeaders.find((word, at) => at % 2 === 0 && String(word).toLowerCase() === name) ?? name;
  const headers = pairsOf(response.headers).map(([name, value]) => [String(asSent(name)), value]);
  const exchange = new Exchange(describeRequest(request), response.statusCode, headers);

  const setInBoth = (name, value) => [response.headers, response.rawHeaders].forEach((own) => setHeader(own, name, value));
  if (exchange.status !== undefined) {
    response.statusCode = exchange.status;
    response.statusMessage = exchange.reason;
  }
  exchange.headers.forEach(([name, value]) => setInBoth(name, value));
  if (exchange.id === undefined) return;

  // The parser, or the mock, pushes each piece of the body, and then null.
  const { push } = response;
  response.push = (piece) => {
    const ready = exchange.pieces(piece ?? "", piece === null, setInBoth);
    const wantsMore = ready.map((next) => push.call(response, next)).at(-1) ?? true;
    return piece === null ? push.call(response, null) : wantsMore;
  };
}

for (const [name, value] of [["on", watchListeners], ["emit", tapAndEmit]]) {
  Object.defineProperty(ClientRequest.prototype, name, { value, writable: true, configurable: true });
}

/** @param {Function} send `request` or `get` @param {unknown} self @param {unknown[]} words */
function sendAndTell(send, self, words) {
  const [asker, request] = [senderAbove(sendAndTell), Reflect.apply(send, self, words)];
  noteAsked(asker, describeRequest(request));
  return request;
}

if (wantsAskers) {
  for (const home of [http, https]) {
    for (const name of ["request", "get"]) home[name] = new Proxy(home[name], { apply: sendAndTell });
  }
  syncBuiltinESMExports();
}
