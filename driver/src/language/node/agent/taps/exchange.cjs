// Passes a response to the driver, and gives back what the client is to get.
// `docs/agent.md` describes the messages.
"use strict";

// These are saved now, because tests replace them with mocks.
const { existsSync, readSync, writeSync } = require("node:fs");
const { Socket } = require("node:net");
const { connect } = Socket.prototype;
const { parse, stringify } = JSON;
const { framesAbove } = require("../stack.cjs");

const SOCKET = `${process.env.HTTPMUT_SLOT}/tap/socket`;
const KEPT_REQUEST_BODY = 64 << 10;

/** The files of Node itself, of the tracer, and of the mocks and servers that pass a response around before the client has it. */
const MOCK_FILE = /^node:|\/tracer\/calls\.cjs$|\/node_modules\/(msw|@mswjs|nock|undici|hono\/dist(?!(\/cjs)?\/client\/))\//;
/** The caller that stands for the `XMLHttpRequest` of msw and nock, which reads a `Response` for the client. */
const XHR = "XMLHttpRequest";

/**
 * Gives the driver's reply, which is empty if no driver listens. The call blocks, since tests with
 * fake timers count on a mocked response to need no turn of the event loop.
 * @param {object} message @returns {any}
 */
function ask(message) {
  if (!existsSync(SOCKET)) return {};
  const socket = new Socket().on("error", () => {});
  try {
    // A Unix socket is connected by the time that this call returns.
    connect.call(socket, SOCKET);
    const handle = socket._handle;
    handle.setBlocking(true);
    const line = Buffer.from(`${stringify(message, (_, value) => value?.toWellFormed?.() ?? value)}\n`);
    for (let written = 0; written < line.length; ) written += writeSync(handle.fd, line, written);
    const pieces = [];
    do {
      const buffer = Buffer.allocUnsafe(64 << 10);
      pieces.push(buffer.subarray(0, readSync(handle.fd, buffer)));
    } while (pieces.at(-1).length > 0);
    return parse(Buffer.concat(pieces).toString() || "{}");
  } finally {
    socket.destroy();
  }
}

/**
 * The file whose code called `callee`.
 * @param {Function} callee @returns {string}
 */
function callerOf(callee) {
  // Built-in functions such as `Reflect.get` have frames without a file. The tracer only passes calls on, and so
  // does the proxy that nock and msw put around `Response`.
  const passesOn = (frame) => frame.getFileName().includes("/tracer/heads.cjs") || frame.getFunctionName() === "construct";
  const frame = framesAbove(callee, 6).find((one) => one.getFileName() && !passesOn(one));
  return frame?.getTypeName()?.endsWith("XMLHttpRequestController") ? XHR : (frame?.getFileName() ?? "");
}

/** One response on its way to the client. */
class Exchange {
  /**
   * @param {{ method: string, url: string, headers?: string[][], body?: unknown }} request
   * @param {number} status @param {string[][]} headers
   */
  constructor(request, status, headers) {
    const reply = ask({
      message: "head",
      method: request.method,
      url: request.url,
      request_headers: request.headers ?? [],
      request_body: typeof request.body === "string" ? request.body.slice(0, KEPT_REQUEST_BODY) : "",
      status: Number.isInteger(status) && status > 0 && status < 1000 ? status : 0,
      headers,
    });
    /** @type {number | undefined} */
    this.status = reply.status ?? undefined;
    /** @type {string | undefined} */
    this.reason = reply.reason ?? undefined;
    /** @type {[string, string | null][]} The new value of each header that changes. */
    this.headers = reply.headers ?? [];
    /** @type {number | undefined} This is set if the driver wants the body. */
    this.id = reply.id;
  }

  get isUntouched() {
    return this.status === undefined && this.headers.length === 0 && this.id === undefined;
  }

  /**
   * Takes the next bytes of the body, and gives those that the client is to get now, one piece at a time.
   * @param {Uint8Array | string} bytes @param {boolean} last
   * @param {(name: string, value: string) => void} setHeader keeps Content-Length right
   * @returns {Buffer[]} no piece is empty
   */
  pieces(bytes, last, setHeader) {
    const data = Buffer.from(bytes).toString("base64");
    const reply = ask({ message: "body", id: this.id, data, last });
    if (Number.isInteger(reply.length)) setHeader("content-length", String(reply.length));
    return (reply.pieces ?? [data]).filter(Boolean).map((piece) => Buffer.from(piece, "base64"));
  }
}

/** @param {any} headers an object, a list of names and values in turn, or pairs @returns {string[][]} */
function pairsOf(headers) {
  const all = headers?.[Symbol.iterator] ? [...headers] : Object.entries(headers ?? {});
  const isFlat = all.length > 0 && !Array.isArray(all[0]);
  const pairs = isFlat ? all.flatMap((name, at) => (at % 2 === 0 ? [[name, all[at + 1]]] : [])) : all;
  return pairs.map(([name, value]) => [String(name).toLowerCase(), String(value)]);
}

/**
 * Changes a header, adds it or, without a value, removes it.
 * @param {any} headers an object, or a list of names and values in turn @param {string} name @param {string | null} value
 * @param {(text: string) => any} [toWord] makes a name or a value for such a list
 */
function setHeader(headers, name, value, toWord = String) {
  const key = name.toLowerCase();
  if (Array.isArray(headers)) {
    const position = headers.findIndex((word, at) => at % 2 === 0 && String(word).toLowerCase() === key);
    const words = value === null ? [] : [headers[position] ?? toWord(name), toWord(value)];
    headers.splice(position < 0 ? headers.length : position, 2, ...words);
  } else if (headers && value === null) {
    delete headers[key];
  } else if (headers) {
    headers[key] = value;
  }
}

module.exports = { Exchange, MOCK_FILE, XHR, ask, callerOf, pairsOf, setHeader };
