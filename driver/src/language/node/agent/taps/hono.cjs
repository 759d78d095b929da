// The tap for a Hono application that is called in the process: by `app.request`, `app.fetch` or `testClient`.
"use strict";

const { askerAbove, noteAsked, noteRouted, wantsAskers } = require("./askers.cjs");
const { ask } = require("./exchange.cjs");
const { serve } = require("./fetch.cjs");
const { MOST_FRAMES } = require("../awaits.cjs");
const { usersFile } = require("../files.cjs");
const { inEveryRealm } = require("../realms.cjs");
const { rewriteSources } = require("../sources.cjs");
const { framesAbove } = require("../stack.cjs");

const BASE_CLASS = /\/node_modules\/hono\/dist\/(cjs\/)?hono-base\.js$/;
/** The statement of its constructor that applies the options. By then the application has its `fetch`. */
const IN_CONSTRUCTOR = /\bObject\.assign\(this, \w+\);/;

/** Middleware is registered for all methods, and takes `next`. @param {any} app @param {Request} request @param {unknown} env */
function routeOf(app, request, env) {
  const [matches] = app.router.match(request.method === "HEAD" ? "GET" : request.method, app.getPath(request, { env }));
  const routes = matches.map(([[, route]]) => route);
  return (routes.find(({ handler }) => handler.length < 2) ?? routes.findLast(({ method }) => method !== "ALL"))?.path;
}

/** An application that needs the body has read it by the time that it answers, and so has the clone. @param {Request} request */
function describeRequest(request) {
  const described = { method: request.method, url: request.url, headers: [...request.headers], body: "" };
  if (request.body && !request.body.locked && !request.bodyUsed) request.clone().text().then((text) => (described.body = text), () => {});
  return described;
}

/** Hono's rewritten source calls this for each new application. @param {any} app */
function httpmutHono(app) {
  const { fetch } = app;
  app.fetch = function tappedFetch(request, ...rest) {
    // A server's adapter calls this too. Its response goes over a connection, where another tap sees it.
    const isInProcess = framesAbove(tappedFetch, MOST_FRAMES).some((frame) => usersFile(frame.getFileName() ?? ""));
    if (wantsAskers) noteRouted(request, routeOf(app, request, rest[0]));
    noteAsked(askerAbove(tappedFetch, "application"), request);
    return serve(isInProcess ? describeRequest(request) : undefined, () => fetch(request, ...rest));
  };
}

inEveryRealm((home) => Object.defineProperty(home, "httpmutHono", { value: httpmutHono, configurable: true }));
rewriteSources((file, read) => {
  const text = BASE_CLASS.test(file) ? read() : undefined;
  if (text && !IN_CONSTRUCTOR.test(text)) ask({ message: "unknown", library: "this version of Hono" });
  return text?.replace(IN_CONSTRUCTOR, "$& globalThis.httpmutHono?.(this);");
});
