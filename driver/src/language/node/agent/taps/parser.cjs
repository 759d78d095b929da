// The tap on `JSON.parse`. It sees the text that a test hands to the client past every HTTP library.
"use strict";

// This is saved now, because tests replace it with a mock.
const { existsSync } = require("node:fs");
const { ask } = require("./exchange.cjs");
const { usersFile } = require("../files.cjs");
const { inEveryRealm } = require("../realms.cjs");
const { framesAbove } = require("../stack.cjs");

const MARK = `${process.env.HTTPMUT_SLOT}/tap/wants-text`;
const LARGEST_TEXT = 32 << 20;

/** The file that called `callee`, if that is one of the client's. @param {Function} callee @returns {string | undefined} */
function clientThatCalled(callee) {
  const names = framesAbove(callee, 4).map((frame) => frame.getFileName());
  const own = usersFile(names.find((name) => name && !name.includes("/_httpmut_")) ?? "");
  return own && !own.isTest ? own.file : undefined;
}

/** @param {unknown} text */
function isWanted(text) {
  return typeof text === "string" && /^\s*[{[]/.test(text) && text.length <= LARGEST_TEXT && existsSync(MARK);
}

inEveryRealm(({ JSON: json }) => {
  const { parse, stringify } = json;
  /** A client that parses what it has just written only makes a copy. */
  let writtenByClient;

  json.stringify = function writeAndRemember(...words) {
    const text = stringify(...words);
    if (isWanted(text) && clientThatCalled(writeAndRemember)) writtenByClient = text;
    return text;
  };
  json.parse = function tapAndParse(given, reviver) {
    const text = Buffer.isBuffer(given) ? given.toString() : given;
    const parser = text !== writtenByClient && isWanted(text) && clientThatCalled(tapAndParse);
    return parse((parser && ask({ message: "text", parser, text }).text) || text, reviver);
  };
});
