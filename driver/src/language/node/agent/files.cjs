// Tells the client's files from those of the tests and of libraries, for the taps and the tracer.
"use strict";

const { readFileSync } = require("node:fs");
const path = require("node:path");
const { pathOf } = require("./stack.cjs");

const FILES = JSON.parse(readFileSync(path.join(__dirname, "../files.json"), "utf8"));
const WORKING_FOLDER = FILES.working_folder.replace(/\/?$/, "/");
const TEST_PATH = new RegExp(FILES.test_path);
/** This holds the plugin, the taps and the tracer. */
const AGENT_FOLDER = path.resolve(__dirname, "../..");

/** @param {string} file */
function isLibrary(file) {
  return !path.isAbsolute(file) || file.includes("/node_modules/") || (file.startsWith(AGENT_FOLDER) && !file.includes(WORKING_FOLDER));
}

/** @param {string} name a path or a URL @returns {{ file: string, isTest: boolean } | null} null for a library's file */
function usersFile(name) {
  const absolute = pathOf(name);
  if (isLibrary(absolute)) return null;
  const file = path.relative(WORKING_FOLDER, absolute);
  return { file, isTest: TEST_PATH.test(file) || absolute === process.argv[1] };
}

module.exports = { TEST_PATH, WORKING_FOLDER, isLibrary, usersFile };
