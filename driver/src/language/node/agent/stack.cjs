// Looks at the stack, whatever the tests have made of `Error`'s own way to write it.
"use strict";

const { assign } = Object;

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

module.exports = { framesAbove };
