// Finds the route that serves a request in Express 4 and 5, with the paths at which its routers are mounted.
"use strict";

const { noteRouted } = require("./askers.cjs");
const { afterLoading } = require("../packages.cjs");

/** A part of a path that may be left out: `{/:id}` in Express 5, and `/:id?` in Express 4. */
const OPTIONAL = /\{([^\d{}][^{}]*)\}|([/.]:\w+)\?/;

/** For each request that is being routed, the template of the part of its path that mounts have taken. @type {WeakMap<object, string>} */
const prefixes = new WeakMap();

/** The paths that `path` stands for, with and without each optional part. @param {string} path @returns {string[]} */
function variantsOf(path) {
  return OPTIONAL.test(path) ? ["$1$2", ""].flatMap((part) => variantsOf(path.replace(OPTIONAL, part))) : [path];
}

/**
 * Of the paths that a route or a mount was given, the one that fits `url`. A regular expression has no template.
 * @param {unknown} given @param {string} url @param {string} end a pattern for what may follow @returns {string | undefined}
 */
function fittingPath(given, url, end) {
  const all = [given].flat(Infinity).flatMap((path) => (typeof path === "string" ? variantsOf(path) : [undefined]));
  const piece = (text) => (/^:\w/.test(text) ? "[^/]+" : text.startsWith("*") ? ".*" : `\\${text}`);
  const fits = (path) => path && new RegExp(`^${path.replace(/\/$/, "").replace(/:\w+|\*\w*|\W/g, piece)}${end}`, "i").test(url.split("?")[0]);
  return all.length === 1 ? all[0] : all.find(fits);
}

/** Keeps `path` in the prefix of each request for as long as `layer` has it. @param {any} layer @param {unknown} path */
function watchMount(layer, path) {
  const name = layer.handleRequest ? "handleRequest" : "handle_request";
  const handle = layer[name];
  layer[name] = function (request, response, next) {
    const outer = prefixes.get(request) ?? "";
    const taken = `/${String(request.baseUrl).split("/").slice(outer.split("/").length).join("/")}`;
    prefixes.set(request, outer + (fittingPath(path, taken, "$") ?? taken).replace(/\/$/, ""));
    return handle.call(this, request, response, (...words) => (prefixes.set(request, outer), next(...words)));
  };
}

/** A router sets `route` before it runs anything of that route, even a callback for a parameter. @param {any} request */
function watchRequest(request) {
  const asSent = { method: request.method, url: request.originalUrl ?? request.url };
  let { route } = request;
  const set = (value) => {
    const path = value !== route && fittingPath(value?.path, String(request.url), "/?$");
    route = value;
    if (path) noteRouted(asSent, prefixes.get(request) + (path === "/" && prefixes.get(request) ? "" : path));
  };
  prefixes.set(request, "");
  Object.defineProperty(request, "route", { get: () => route, set, configurable: true });
}

/** @param {any} prototype that of all routers */
function watchRouters(prototype) {
  const { handle, use } = prototype ?? {};
  if (!handle || !use) return;
  prototype.handle = function (request, ...rest) {
    if (!prefixes.has(request)) watchRequest(request);
    return handle.call(this, request, ...rest);
  };
  prototype.use = function (...words) {
    const [known, result] = [this.stack.length, use.apply(this, words)];
    const isMount = words[0] !== "/" && typeof [words[0]].flat(Infinity)[0] !== "function";
    if (isMount) this.stack.slice(known).forEach((layer) => watchMount(layer, words[0]));
    return result;
  };
}

afterLoading("router", (Router) => watchRouters(Router.prototype));
afterLoading("express", watchRouters, "lib/router/index.js");
