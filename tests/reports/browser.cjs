// node browser.cjs RUN FILE: uses the report of a run in page.rs or partial.rs as a person would.
// The steps for each run are in `steps/`.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const launch = require("./chromium.cjs");

async function main([run, file]) {
  const [browser, url] = [await launch(), pathToFileURL(file).href];
  try {
    for (const [name, step] of Object.entries(require(`./steps/${run}.cjs`))) {
      console.log(name);
      const page = await browser.newPage({ offline: true });
      page.setDefaultTimeout(60_000);
      const trouble = [];
      page.on("pageerror", (error) => trouble.push(error));
      page.on("console", (message) => trouble.push(message.text()));
      page.on("request", (request) => request.url().split("#")[0] !== url && trouble.push(request.url()));
      await page.goto(url);
      await page.locator("#page").waitFor();
      await step(page);
      assert.deepEqual(trouble, []);
      await page.close();
    }
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2));
