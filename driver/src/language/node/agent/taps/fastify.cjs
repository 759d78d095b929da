// The tap for Fastify's `inject`, which hands a test the whole response with no connection in between.
"use strict";

const { subscribe } = require("node:diagnostics_channel");
const { Readable } = require("node:stream");
const { askerAbove, noteAsked, noteRouted, wantsAskers } = require("./askers.cjs");
const { Exchange, pairsOf, setHeader } = require("./exchange.cjs");

/** @param {any} request as light-my-request has made it */
function describeRequest({ method, url, originalUrl, headers, _lightMyRequest }) {
  const body = _lightMyRequest?.payload;
  return { method, url: `http://${headers.host}${originalUrl ?? url}`, headers: pairsOf(headers), body: Buffer.isBuffer(body) ? body.toString() : body };
}

/** Changes the `result` of an injection in place. @param {any} result @param {import("./askers.cjs").Asker | null} asker */
function tap(result, asker) {
  const request = describeRequest(result.raw.req ?? result.raw.res.req);
  noteAsked(asker, request);
  const exchange = new Exchange(request, result.statusCode, pairsOf(result.headers));
  const setInResult = (name, value) => setHeader(result.headers, name, value);
  if (exchange.status !== undefined) {
    for (const head of [result, result.raw.res]) Object.assign(head, { statusCode: exchange.status, statusMessage: exchange.reason });
  }
  exchange.headers.forEach(([name, value]) => setInResult(name, value));
  if (exchange.id === undefined) return result;

  if (result.rawPayload) {
    const pieces = exchange.pieces(result.rawPayload, true, setInResult);
    const rawPayload = Buffer.concat(pieces);
    return Object.assign(result, { rawPayload, payload: rawPayload.toString(), body: rawPayload.toString(), stream: () => Readable.from(pieces) });
  }
  // With `payloadAsStream`, the body is still to come.
  async function* tapped(body) {
    for await (const piece of body) yield* exchange.pieces(piece, false, setInResult);
    yield* exchange.pieces("", true, setInResult);
  }
  const stream = Readable.from(tapped(result.stream()), { objectMode: false });
  return Object.assign(result, { stream: () => stream });
}

/** @param {any} fastify a new instance, from which those of its plugins inherit */
function tapInjections(fastify) {
  const { inject } = fastify;
  fastify.inject = function tappedInject(options, callback) {
    const asker = askerAbove(tappedInject, "application");
    const tapped = (given) => (typeof given === "function" ? (error, result) => given(error, result && tap(result, asker)) : given);
    const chain = inject.call(this, options, tapped(callback));
    if (callback || !chain?.end) return chain;

    // A chain gives its result to the callback of `end`, or else by the promise that it keeps.
    const { end } = chain;
    let promise = null;
    chain.end = (given) => end.call(chain, tapped(given));
    const set = (own) => void (promise = own.then((result) => tap(result, asker)));
    return Object.defineProperty(chain, "_promise", { get: () => promise, set });
  };
}

/** @param {any} request @param {unknown} _reply @param {() => void} done */
function noteRoute(request, _reply, done) {
  noteRouted({ method: request.method, url: request.originalUrl ?? request.url }, request.routeOptions?.url);
  done();
}

subscribe("fastify.initialization", ({ fastify }) => {
  tapInjections(fastify);
  if (wantsAskers) fastify.addHook("onRequest", noteRoute);
});
