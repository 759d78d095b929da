// Remembers who has asked a library that sends its request only later, when the test is no longer on the stack.
"use strict";

const { askerAbove, onBehalfOf } = require("./askers.cjs");
const { afterLoading } = require("../packages.cjs");
const { inEveryRealm } = require("../realms.cjs");
const { rewriteSources } = require("../sources.cjs");

const AXIOS = /\/node_modules\/axios\/(lib\/core\/Axios\.js|dist\/node\/axios\.cjs)$/;

/** supertest and chai-http are built on superagent, and keep the application that they were given in `app`. @param {any} superagent */
function watchSuperagent({ Request: { prototype } }) {
  const { once, request } = prototype;
  const askers = new WeakMap();
  // The constructor is the first to call this.
  prototype.once = function rememberAsker(...words) {
    if (!askers.has(this)) askers.set(this, askerAbove(rememberAsker));
    return once.apply(this, words);
  };
  prototype.request = function (...words) {
    const [asker, answerer] = [askers.get(this), this.app && typeof this.app !== "string" ? "application" : undefined];
    return onBehalfOf(asker && { ...asker, answerer }, () => request.apply(this, words));
  };
}

/** Playwright doesn't export the class of a request context, whose other methods all call `fetch`. @param {any} playwright */
function watchPlaywright({ request }) {
  const { newContext } = request;
  let isWatching = false;
  request.newContext = async function (...options) {
    const context = await newContext.apply(this, options);
    if (isWatching) return context;
    isWatching = true;
    const prototype = Object.getPrototypeOf(context);
    const { fetch } = prototype;
    prototype.fetch = function fetchForAsker(...words) {
      return onBehalfOf(askerAbove(fetchForAsker), () => fetch.apply(this, words));
    };
    return context;
  };
}

/** axios waits for its interceptors. Its rewritten source calls this. @param {() => unknown} start */
function httpmutStarted(start) {
  return onBehalfOf(askerAbove(httpmutStarted), start);
}

afterLoading("superagent", watchSuperagent, "lib/node/index.js");
afterLoading("playwright-core", watchPlaywright);
inEveryRealm((home) => Object.defineProperty(home, "httpmutStarted", { value: httpmutStarted, configurable: true }));
rewriteSources((file, read) => {
  return AXIOS.test(file) ? read().replace(/\bthis\._request\(configOrUrl, config\)/, "(globalThis.httpmutStarted ?? ((start) => start()))(() => $&)") : undefined;
});
