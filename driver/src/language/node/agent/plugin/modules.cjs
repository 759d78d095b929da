// Has each step of a warm process load its modules afresh, under runners that don't do that themselves.
//
// That goes for libraries too, since a mock such as nock keeps responses that no test has asked for.
// Only the modules that the runner had loaded before the first step stay.
"use strict";

const Module = require("node:module");

/** Mocks replace the properties of these. */
const PATCHED_MODULES = ["fs", "http", "https", "net", "tls", "dns", "timers"];

/** An ES module can't be unloaded, but counts as a new one if its URL has another query. */
const RESOLVE_HOOK = `
  const kept = new Set();
  let steps;
  export function initialize(shared) {
    steps = shared;
  }
  export async function resolve(specifier, context, next) {
    const found = await next(specifier, context);
    const url = new URL(found.url);
    if (steps[0] === 0) kept.add(found.url);
    if (kept.has(found.url) || url.protocol !== "file:" || url.pathname.endsWith(".node")) return found;
    url.searchParams.set("httpmut", steps[0]);
    return { ...found, url: url.href };
  }`;

/** Saves the properties of `object`. @param {any} object @returns {() => void} what puts them back */
function save(object) {
  const valueOf = (key) => Object.getOwnPropertyDescriptor(object, key)?.set && object[key];
  // Reading a property may replace its getter, so the values come first.
  const values = new Map(Reflect.ownKeys(object).filter((key) => !/Storage$/.test(String(key))).map((key) => [key, valueOf(key)]));
  const descriptors = Object.getOwnPropertyDescriptors(object);
  return () => {
    for (const key of Reflect.ownKeys(object)) {
      if (!Object.hasOwn(descriptors, key)) Reflect.deleteProperty(object, key);
    }
    for (const key of Reflect.ownKeys(descriptors)) {
      Reflect.defineProperty(object, key, descriptors[key]);
      if (values.get(key) && object[key] !== values.get(key)) object[key] = values.get(key);
    }
  };
}

/** Call this as the process starts. @returns {() => void} what to call before each step */
function watchModules() {
  const steps = new Int32Array(new SharedArrayBuffer(4));
  Module.register(`data:text/javascript,${encodeURIComponent(RESOLVE_HOOK)}`, { data: steps });
  let kept, restorers;
  return () => {
    Atomics.add(steps, 0, 1);
    kept ??= new Set(Object.keys(require.cache));
    restorers ??= [globalThis, process.env, ...PATCHED_MODULES.map((name) => require(`node:${name}`))].map(save);
    const { HTTPMUT_MUTANT } = process.env;
    restorers.forEach((restore) => restore());
    Object.assign(process.env, { HTTPMUT_MUTANT });
    Module.syncBuiltinESMExports();

    const isKept = (file) => kept.has(file) || file.endsWith(".node");
    for (const [file, loaded] of Object.entries(require.cache)) {
      if (!isKept(file)) delete require.cache[file];
      else loaded.children = loaded.children?.filter((child) => isKept(child.filename ?? ""));
    }
  };
}

module.exports = { watchModules };
