// Looks at the stack, whatever the tests have made of `Error`'s own way to write it.
"use strict";

const { fileURLToPath } = require("node:url");

const { assign } = Object;

/** @param {string} name a path or a URL, as a frame has it */
function pathOf(name) {
  return name.startsWith("file:") ? fileURLToPath(name) : name;
}

/**
 * The frames above `callee`, the nearest first.
 * @param {Function} callee @param {number} most @returns {NodeJS.CallSite[]}
 */
function framesAbove(callee, most) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: most });
  try {
    Error.captureStackTrace(holder, callee);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

module.exports = { framesAbove, pathOf };
