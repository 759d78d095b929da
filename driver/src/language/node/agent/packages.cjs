// Calls a function once the tests have loaded a CommonJS package, so that httpmut loads nothing that they don't.
// Node loads packages with `Module`. Jest, and Vitest's `vm` pools, compile them with `node:vm` instead.
"use strict";

const Module = require("node:module");
const vm = require("node:vm");

/**
 * `setUp` gets the package's exports, each time that it is loaded anew.
 * @param {string} name @param {(exports: any) => void} setUp
 */
function afterLoading(name, setUp) {
  const isMainFile = (file) => typeof file === "string" && file.endsWith(`/node_modules/${name}/index.js`);

  const { _compile } = Module.prototype;
  Module.prototype._compile = function (text, file, ...rest) {
    const result = _compile.call(this, text, file, ...rest);
    if (isMainFile(file)) setUp(this.exports);
    return result;
  };

  /** Each runner has an order of its own for the arguments of a module's function. @param {Function} run */
  const withSetUp = (run) =>
    function (...words) {
      const result = run.apply(this, words);
      setUp(words.find((word) => word && Object.hasOwn(word, "exports")).exports);
      return result;
    };

  const { compileFunction, Script } = vm;
  vm.compileFunction = (text, parameters, options) => {
    const run = compileFunction(text, parameters, options);
    return isMainFile(options?.filename) ? withSetUp(run) : run;
  };

  const construct = (target, words, newTarget) => {
    const script = Reflect.construct(target, words, newTarget);
    if (!isMainFile(words[1]?.filename)) return script;
    const { runInContext } = script;
    script.runInContext = (...context) => {
      const made = runInContext.apply(script, context);
      // Jest 29 puts the function into an object, to give it a name.
      if (typeof made === "function") return withSetUp(made);
      return Object.fromEntries(Object.entries(made).map(([key, run]) => [key, withSetUp(run)]));
    };
    return script;
  };
  vm.Script = new Proxy(Script, { construct });
  Module.syncBuiltinESMExports();
}

module.exports = { afterLoading };
