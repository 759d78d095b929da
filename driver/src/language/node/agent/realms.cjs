// Jest, and Vitest's `vm` pools, run each test file in a context with a `JSON` and an `Object` of its own.
"use strict";

const Module = require("node:module");
const vm = require("node:vm");

/** Gives `setUp` this global object, and that of each context that is made from now on. @param {(home: any, context?: object) => void} setUp */
function inEveryRealm(setUp) {
  setUp(globalThis);
  const { createContext } = vm;
  vm.createContext = (...words) => {
    const context = createContext(...words);
    setUp(vm.runInContext("globalThis", context), context);
    return context;
  };
  Module.syncBuiltinESMExports();
}

module.exports = { inEveryRealm };
