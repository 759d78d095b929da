// Notes the reads of a response's status and headers, for `fetch` and `node:http`.
"use strict";

const { ClientRequest } = require("node:http");
const { callerOf, fieldsOf, linesAbove } = require("./callers.cjs");
const { note, runningTest } = require("./notes.cjs");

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

function watchFetch() {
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

/** @param {ClientRequest} request @param {import("node:http").IncomingMessage} response */
function watchMessage(request, response) {
  let { statusCode, headers } = response;
  const head = headOf(String(request.method), String(request.path), statusCode);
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

if (globalThis.fetch) watchFetch();

const { emit } = ClientRequest.prototype;
Object.defineProperty(ClientRequest.prototype, "emit", {
  value(event, ...rest) {
    if (event === "response" && rest[0]?.headers) watchMessage(this, rest[0]);
    return emit.call(this, event, ...rest);
  },
  writable: true,
  configurable: true,
});
