// Calls a function once the tests have loaded a CommonJS package, so that httpmut loads nothing that they don't.
// Node loads packages with `Module`. Jest, and Vitest's `vm` pools, compile them with `node:vm` instead.
"use strict";

const Module = require("node:module");
const vm = require("node:vm");

/** How the path of each awaited file ends, and what to call. @type {[string, (exports: any) => void][]} */
const awaited = [];

/** @param {unknown} file @returns {((exports: any) => void) | undefined} */
function setUpOf(file) {
  return typeof file === "string" ? awaited.find(([end]) => file.endsWith(end))?.[1] : undefined;
}

/** Each runner has an order of its own for the arguments of a module's function. @param {Function} run @param {Function} setUp */
function withSetUp(run, setUp) {
  return function (...words) {
    const result = run.apply(this, words);
    setUp(words.find((word) => word && Object.hasOwn(word, "exports")).exports);
    return result;
  };
}

function watchLoaders() {
  const { _compile } = Module.prototype;
  Module.prototype._compile = function (text, file, ...rest) {
    const result = _compile.call(this, text, file, ...rest);
    setUpOf(file)?.(this.exports);
    return result;
  };

  const { compileFunction, Script } = vm;
  vm.compileFunction = (text, parameters, options) => {
    const [run, setUp] = [compileFunction(text, parameters, options), setUpOf(options?.filename)];
    return setUp ? withSetUp(run, setUp) : run;
  };

  const construct = (target, words, newTarget) => {
    const [script, setUp] = [Reflect.construct(target, words, newTarget), setUpOf(words[1]?.filename)];
    if (!setUp) return script;
    const { runInContext } = script;
    script.runInContext = (...context) => {
      const made = runInContext.apply(script, context);
      // Jest 29 puts the function into an object, to give it a name.
      if (typeof made === "function") return withSetUp(made, setUp);
      return Object.fromEntries(Object.entries(made).map(([key, run]) => [key, withSetUp(run, setUp)]));
    };
    return script;
  };
  vm.Script = new Proxy(Script, { construct });
  Module.syncBuiltinESMExports();
}

/**
 * `setUp` gets the exports of the package's `file`, each time that it is loaded anew.
 * @param {string} name @param {(exports: any) => void} setUp @param {string} [file]
 */
function afterLoading(name, setUp, file = "index.js") {
  if (awaited.length === 0) watchLoaders();
  const end = `/node_modules/${name}/${file}`;
  const earlier = setUpOf(end);
  awaited.unshift([end, (exports) => (earlier?.(exports), setUp(exports))]);
}

module.exports = { afterLoading };
