// Sees a `Response` on its way to a client that may never look at it. A promise that is resolved with an
// object first asks for its `then`, and the stack at that moment has the call that the response answers.
"use strict";

const { framesAbove } = require("./stack.cjs");

const MOST_FRAMES = 40;

/** @param {any} Response @param {(response: any, frames: () => NodeJS.CallSite[]) => void} listener */
function onAwaited(Response, listener) {
  const earlier = Object.getOwnPropertyDescriptor(Response.prototype, "then")?.get;
  function get() {
    if (this === Response.prototype) return undefined;
    earlier?.call(this);
    listener(this, () => framesAbove(get, MOST_FRAMES));
    return undefined;
  }
  function set(value) {
    Object.defineProperty(this, "then", { value, writable: true, configurable: true, enumerable: true });
  }
  Object.defineProperty(Response.prototype, "then", { get, set, configurable: true });
}

module.exports = { MOST_FRAMES, onAwaited };
