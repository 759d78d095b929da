const assert = require("node:assert");
const { appendFileSync } = require("node:fs");
const client = require("./client");

const tests = {
  objects: () => assert.strictEqual(client.objects(), 1),
  stumbles: () => ({ 1: "one" })[client.stumbles()].length,
  refuses: client.refuses,
  crashes: client.crashes,
  retries: client.retries,
  async waits() {
    const started = Date.now();
    await client.waits();
    assert.ok(Date.now() - started > 40);
  },
  idles() {},
};
if (process.env.TAPPED) {
  tests.fetches = async () => assert.strictEqual(await client.fetches(async () => new Response('{"n": 1}')), 1);
}

for (const [name, test] of Object.entries(tests)) {
  it(name, async () => {
    appendFileSync("runs", `${name}\n`);
    await test();
  });
}
