// Notes the reads of a response's status, headers and raw body: for `fetch`, `node:http` and undici, and
// for the objects in which libraries such as axios hand a response on.
"use strict";

const { ClientRequest } = require("node:http");
const { isNativeError, isProxy } = require("node:util").types;
const { callerOf, linesAbove, readerOf } = require("./callers.cjs");
const { noteDecoded, watchCalls } = require("./calls.cjs");
const { handed } = require("./handing.cjs");
const { note } = require("./notes.cjs");
const { behind } = require("./objects.cjs");
const { afterLoading } = require("../packages.cjs");
const { inEveryRealm } = require("../realms.cjs");

const BODY_OF_FETCH = ["text", "arrayBuffer", "bytes", "blob", "body"];
/** The members under which libraries keep a body, or with which a stream gives it away. */
const BODY_OF_OTHERS = ["data", "body", "rawBody", "text", "on", "pipe", "read", Symbol.asyncIterator];

/** The responses whose reads are noted already. */
const watchedResponses = new WeakSet();

/** @typedef {{ method: string, url: string, status: number }} Head */

/** @param {string} method @param {string} url @param {any} status @returns {Head} */
function headOf(method, url, status) {
  return { method, url, status: Number.isInteger(status) && status > 0 && status < 1000 ? status : 0 };
}

/**
 * Notes a read of the status, and gives the one that the reader is to get. A library's read is its own, as
 * when it follows a redirect.
 * @param {Head} head @param {any} status @param {Function} callee
 */
function takeStatus(head, status, callee) {
  const [line] = linesAbove(callee);
  if (line) note("head", { ...readerOf(line), how: "required", key: null, ...head });
  return handed(line, "status", null, status);
}

/** The same for `ok`. @param {Head} head @param {boolean} isOk @param {Function} callee */
function takeOk(head, isOk, callee) {
  const status = takeStatus(head, head.status, callee);
  return status === head.status ? isOk : status >= 200 && status < 300;
}

/**
 * The same for a header. One that is missing has the value undefined.
 * @param {Head} head @param {string} name @param {any} value @param {string} how @param {Function} callee @param {boolean} [mustBeNamed]
 */
function takeHeader(head, name, value, how, callee, mustBeNamed = false) {
  const lines = linesAbove(callee);
  const caller = lines[0] && callerOf(name, lines);
  if (!caller || (mustBeNamed && !caller.namesKey)) return value;
  note("head", { ...readerOf(caller.line), how: value === undefined ? "missing" : how, key: name.toLowerCase(), ...head });
  return handed(caller.line, "header", name.toLowerCase(), value);
}

/** @param {Head} head @param {Function} callee */
function noteRaw(head, callee) {
  const [line] = linesAbove(callee);
  if (line) note("raw", { ...readerOf(line), ...head });
}

/** @param {any} home the global object, or the package undici */
function watchFetch(home) {
  const { Headers, Response } = home;
  watchCalls(home);
  const headsByHeaders = new WeakMap();
  const own = Object.getOwnPropertyDescriptors(Response.prototype);
  const describe = (response) => headOf("", response.url, own.status.get.call(response));
  const onRead = {
    status: takeStatus,
    ok: takeOk,
    json: (head, body, callee) => (noteDecoded(head, callee), body),
    headers: (head, headers) => (headsByHeaders.set(headers, head), headers),
    ...Object.fromEntries(BODY_OF_FETCH.map((name) => [name, (head, body, callee) => (noteRaw(head, callee), body)])),
  };
  for (const name of Object.keys(onRead).filter((one) => own[one])) {
    const watched = function (...words) {
      const value = (own[name].get ?? own[name].value).apply(this, words);
      return onRead[name](describe(this), value, watched);
    };
    Object.defineProperty(Response.prototype, name, own[name].get ? { get: watched } : { value: watched });
  }
  watchedResponses.add(Response.prototype);

  const { get, has } = Headers.prototype;
  Headers.prototype.get = function watched(...words) {
    const [value, head] = [get.apply(this, words), headsByHeaders.get(this)];
    return head ? (takeHeader(head, String(words[0]), value ?? undefined, "optional", watched) ?? null) : value;
  };
  Headers.prototype.has = function watched(...words) {
    const [isThere, head] = [has.apply(this, words), headsByHeaders.get(this)];
    return head ? takeHeader(head, String(words[0]), get.apply(this, words) ?? undefined, "presence", watched) !== undefined : isThere;
  };
}

/** @param {Head} head @param {any} headers an object with a key for each header, or with the methods `get` and `has` */
function watchedHeaders(head, headers) {
  const get = (_, name) => {
    const value = headers[name];
    if (typeof value === "function" && (name === "get" || name === "has")) {
      const call = (header, ...rest) => {
        const [own, found] = [value.call(headers, header, ...rest), headers.get(header) ?? undefined];
        const given = takeHeader(head, String(header), found, name === "has" ? "presence" : "optional", call);
        return given === found ? own : name === "has" ? given !== undefined : given;
      };
      return call;
    }
    if (typeof value === "function" && name !== "constructor") return value.bind(headers);
    const isHeader = typeof name === "string" && !(name in Object.prototype) && name !== "then";
    return isHeader ? takeHeader(head, name, value, "optional", get, true) : value;
  };
  return new Proxy(headers, { get });
}

/**
 * Makes each read of `name` go through `onRead`, whether the response has it yet or not.
 * @param {any} response @param {string | symbol} name @param {(value: any, callee: Function) => any} onRead
 */
function watchMember(response, name, onRead) {
  const own = Object.getOwnPropertyDescriptor(response, name);
  if (own?.configurable === false || !Object.isExtensible(response)) return;
  let read = own ? () => (own.get ? own.get.call(response) : own.value) : () => Reflect.get(Object.getPrototypeOf(response), name, response);
  const get = () => onRead(read(), get);
  const set = (value) => void (read = () => value);
  Object.defineProperty(response, name, { get, set, configurable: true, enumerable: own?.enumerable ?? false });
}

/**
 * @param {unknown} method @param {unknown} url
 * @param {any} response as `node:http`, one of undici's dispatchers or another library gives it
 */
function watchMessage(method, url, response) {
  const head = headOf(String(method), String(url), response.statusCode ?? response.status);
  const isMessage = "statusCode" in response && "rawHeaders" in response;
  watchedResponses.add(response);
  const readers = [
    ...["status", "statusCode"].map((name) => [name, (status, callee) => takeStatus(head, status, callee)]),
    ["ok", (isOk, callee) => (isOk === undefined ? isOk : takeOk(head, isOk, callee))],
    ["headers", (headers, callee) => (headers && linesAbove(callee)[0] ? watchedHeaders(head, headers) : headers)],
    ...BODY_OF_OTHERS.map((name) => [name, (body, callee) => (body && !behind.has(body) && noteRaw(head, callee), body)]),
  ];
  // got adds these to the message later.
  const isAdded = (name) => isMessage && ["ok", "body", "rawBody"].includes(name);
  for (const [name, onRead] of readers) if (name in response || isAdded(name)) watchMember(response, name, onRead);
}

/** Watches `value` if it is a library's response, or an error that has one. @param {any} value */
function watchIfResponse(value) {
  if (typeof value !== "object" || value === null || behind.has(value) || isProxy(value) || isWatched(value)) return;
  const own = (name) => Object.getOwnPropertyDescriptor(value, name)?.value;
  if (isNativeError(value)) return watchIfResponse(own("response"));
  // A client's own result may have a status too, but no request.
  const request = own("config") ?? own("req") ?? (typeof own("url") === "string" && "data" in value && value);
  if (Number.isInteger(own("status")) && own("headers") && request) watchMessage(request.method ?? "", /^https?:/.test(request.url) ? request.url : "", value);
}

/** @param {any} value */
function isWatched(value) {
  return value !== null && (watchedResponses.has(value) || isWatched(Object.getPrototypeOf(value)));
}

/** The client's rewritten code is about to use this `member` of what it takes for a response. @param {any} response @param {string} member */
function asked(response, member) {
  if (typeof response !== "object" || response === null || behind.has(response) || isWatched(response)) return response;
  const isLiteral = Object.getPrototypeOf(Object.getPrototypeOf(response) ?? Object.prototype) === null;
  const method = member === "json" && isLiteral && response.json;
  if (typeof method === "function" && !/JSON\.parse/.test(method)) note("untapped", readerOf(linesAbove(asked)[0]));
  // A mock puts a proxy around an XMLHttpRequest, and would seem to be the reader.
  if (member === "status" && "getResponseHeader" in response) return { status: takeStatus(headOf("", "", response.status), response.status, asked) };
  // node-fetch has a class of its own.
  if (!isLiteral && "bodyUsed" in response && response.status > 0) watchMessage("", "", response);
  return response;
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
    if (event === "response" && rest[0]?.headers) watchMessage(this.method || "GET", this.path || "/", rest[0]);
    return emit.call(this, event, ...rest);
  },
  writable: true,
  configurable: true,
});

// A library passes its response down a chain of promises before the client has it.
inEveryRealm(({ Promise: { prototype } }) => {
  const { then } = prototype;
  const watching = (callback) => (typeof callback === "function" ? (value) => (watchIfResponse(value), callback(value)) : callback);
  prototype.then = function (onValue, onError) {
    return then.call(this, watching(onValue), watching(onError));
  };
});

module.exports = { asked };
