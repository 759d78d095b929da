// Takes one step after another from httpmut, in a warm process.
"use strict";

const { openSync, readSync, writeSync } = require("node:fs");
const { isSelecting, note, noteBroken, readStep, step } = require("./notes.cjs");

const { HTTPMUT_STEPS: stepsPipe, HTTPMUT_REPLIES: repliesPipe } = process.env;
const isWarm = isSelecting && Boolean(stepsPipe);

/**
 * Never returns. The whole process waits between two steps, so no timer of a test runs meanwhile.
 * @param {() => Promise<unknown>} runStep runs the tests that `step` names
 */
async function takeSteps(runStep) {
  const [steps, replies] = [openSync(stepsPipe, "r"), openSync(repliesPipe, "w")];
  const { exit } = process;
  writeSync(replies, `${process.pid}\n`);
  while (readSync(steps, new Uint8Array(1)) === 1) {
    readStep();
    process.env.HTTPMUT_MUTANT = step.name;
    try {
      await runStep();
    } catch (error) {
      noteBroken(step.files[0], error);
    }
    note("done");
    writeSync(replies, step.hasFailed ? "1\n" : "0\n");
  }
  exit(0);
}

module.exports = { isWarm, takeSteps };
