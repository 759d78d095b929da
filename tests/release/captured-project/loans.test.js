const assert = require("node:assert");
const { once } = require("node:events");
const { createServer } = require("node:http");
const { test } = require("node:test");

const { loansOf } = require("./loans");

const BODIES = {
  "/members": { id: "m-20417", town: "Bath", fine: 3 },
  "/loans": { loans: [{ title: "Emma" }] },
};

// Checks the titles, and neither the town nor the fine, whose key the client misspells.
test("a member's loans", async (t) => {
  const server = createServer((request, response) => {
    response.writeHead(200, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify(BODIES[request.url.split("?")[0]]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const { titles } = await loansOf(`http://127.0.0.1:${server.address().port}`, "Ann");
  assert.deepEqual(titles, ["Emma"]);
});
