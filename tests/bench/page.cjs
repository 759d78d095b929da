// node page.cjs FILE: how long a report takes to open and to answer. Fails if opening takes over two seconds.
const { pathToFileURL } = require("node:url");
const launch = require("../reports/chromium.cjs");

const ROUNDS = 5;
const TARGET_MS = 2000;

/** Runs in the page. Each time ends when the frame after the change has been drawn. */
async function measure() {
  const drawn = async (selector) => {
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(selector));
    await new Promise(setTimeout);
    return performance.now();
  };
  const open = await drawn("#page:not([hidden])");
  document.querySelector(".endpoint").open = true;
  const endpoint = await drawn("[role=treeitem]");
  Object.assign(document.querySelector("#search"), { value: "url" }).dispatchEvent(new Event("input"));
  return { open, "first endpoint": endpoint - open, search: (await drawn("#page")) - endpoint };
}

async function main(file) {
  const browser = await launch();
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file).href, { waitUntil: "commit" });
    rounds.push(await page.evaluate(measure));
    await page.close();
  }
  await browser.close();
  for (const step of Object.keys(rounds[0])) {
    const times = rounds.map((round) => Math.round(round[step])).sort((a, b) => a - b);
    console.log(`${step}: median ${times[ROUNDS >> 1]} ms, slowest ${times.at(-1)} ms of ${ROUNDS}`);
    if (step === "open" && times[ROUNDS >> 1] > TARGET_MS) process.exitCode = 1;
  }
}

main(process.argv[2]);
