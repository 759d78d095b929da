// Notes the reads of a response's status and headers, for `fetch`, `node:http` and undici.
"use strict";

const { ClientRequest } = require("node:http");
const { callerOf, fieldsOf, linesAbove } = require("./callers.cjs");
const { note, runningTest } = require("./notes.cjs");
const { afterLoading } = require("../packages.cjs");

/** @typedef {{ method: string, url: string, status: number }} Head */

/** @param {string} method @param {string} url @param {any} status @returns {Head} */
function headOf(method, url, status) {
  return { method, url, status: Number.isInteger(status) && status > 0 && status < 1000 ? status : 0 };
}

/** A library's read is its own, as when it follows a redirect. @param {Head} head @param {Function} callee */
function noteStatus(head, callee) {
  const [line] = linesAbove(callee);
  if (line && !line.source.isTest) note("head", { ...fieldsOf(line), test: runningTest(), how: "required", key: null, ...head });
}

/** @param {Head} head @param {string} name @param {string} how @param {Function} callee @param {boolean} [mustBeNamed] */
function noteHeader(head, name, how, callee, mustBeNamed = false) {
  const lines = linesAbove(callee);
  const caller = lines[0] && callerOf(name, lines);
  if (!caller || caller.line.source.isTest || (mustBeNamed && !caller.namesKey)) return;
  note("head", { ...fieldsOf(caller.line), test: runningTest(), how, key: name.toLowerCase(), ...head });
}

/** @param {any} home the global object, or the package undici */
function watchFetch({ Headers, Response }) {
  const headsByHeaders = new WeakMap();
  const own = Object.getOwnPropertyDescriptors(Response.prototype);
  const describe = (response) => headOf("", response.url, own.status.get.call(response));
  for (const name of ["status", "ok", "headers"]) {
    Object.defineProperty(Response.prototype, name, {
      get: function watched() {
        const value = own[name].get.call(this);
        if (name === "headers") headsByHeaders.set(value, describe(this));
        else noteStatus(describe(this), watched);
        return value;
      },
    });
  }
  const { has } = Headers.prototype;
  for (const [method, how] of [["get", "optional"], ["has", "presence"]]) {
    const original = Headers.prototype[method];
    Headers.prototype[method] = function watched(...words) {
      const value = original.apply(this, words);
      const head = headsByHeaders.get(this);
      if (head) noteHeader(head, String(words[0]), has.call(this, words[0]) ? how : "missing", watched);
      return value;
    };
  }
}

/**
 * @param {unknown} method @param {unknown} url
 * @param {{ statusCode: number, headers: any }} response as `node:http` or one of undici's dispatchers gives it
 */
function watchMessage(method, url, response) {
  let { statusCode, headers } = response;
  const head = headOf(String(method), String(url), statusCode);
  const handler = {
    get(target, name) {
      const how = Object.hasOwn(target, name) ? "optional" : "missing";
      if (typeof name === "string" && !(name in Object.prototype) && name !== "then") noteHeader(head, name, how, handler.get, true);
      return target[name];
    },
  };
  const watch = (name, get, set) => Object.defineProperty(response, name, { get, set, configurable: true, enumerable: true });
  const readStatus = () => (noteStatus(head, readStatus), statusCode);
  const readHeaders = () => (linesAbove(readHeaders)[0] ? new Proxy(headers, handler) : headers);
  watch("statusCode", readStatus, (value) => (statusCode = value));
  watch("headers", readHeaders, (value) => (headers = value));
}

/** Watches the responses that `request`, `stream` or `pipeline` gives, by a promise or to a callback. @param {Function} call */
function watchedCall(call) {
  return function (...words) {
    const options = words.find((word) => word?.method || word?.path);
    const url = options?.path ?? (typeof words[0] === "string" ? words[0] : (words[0]?.href ?? ""));
    const watch = (value) => Number.isInteger(value?.statusCode) && value.headers && "opaque" in value && watchMessage(options?.method ?? "", url, value);
    const watchedCallback = (callback) =>
      function (...given) {
        given.forEach(watch);
        return callback.apply(this, given);
      };
    const result = call.apply(this, words.map((word) => (typeof word === "function" ? watchedCallback(word) : word)));
    return result?.then ? result.then((value) => (watch(value), value)) : result;
  };
}

if (globalThis.fetch) watchFetch(globalThis);

afterLoading("undici", (undici) => {
  if (undici.fetch) watchFetch(undici);
  for (const owner of [undici, undici.Dispatcher.prototype]) {
    for (const name of ["request", "stream", "pipeline"]) owner[name] = watchedCall(owner[name]);
  }
});

const { emit } = ClientRequest.prototype;
Object.defineProperty(ClientRequest.prototype, "emit", {
  value(event, ...rest) {
    if (event === "response" && rest[0]?.headers) watchMessage(this.method, this.path, rest[0]);
    return emit.call(this, event, ...rest);
  },
  writable: true,
  configurable: true,
});
