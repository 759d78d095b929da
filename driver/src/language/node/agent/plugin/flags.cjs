// Changes the command line that a runner is about to read.
"use strict";

/**
 * Adds `flags` to the runner's arguments, and removes the user's flags that match `replaced`.
 * @param {string[]} flags @param {RegExp} [replaced]
 */
function addFlags(flags, replaced = /$^/) {
  const isReplaced = (word) => replaced.test(word?.split("=")[0]);
  const words = process.argv.filter((word, position, all) => {
    const isValueOfReplaced = /^(\d+%?|true|false)$/.test(word) && isReplaced(all[position - 1]);
    return !isReplaced(word) && !isValueOfReplaced;
  });
  words.splice(words.includes("--") ? words.indexOf("--") : words.length, 0, ...flags);
  process.argv.splice(0, Infinity, ...words);
}

module.exports = { addFlags };
