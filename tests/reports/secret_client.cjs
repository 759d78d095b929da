// A client and its tests, with secrets from every source.
const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { after, before, test } = require("node:test");

const { logIn, notify } = require("./client.cjs");

const key = process.env.SHOP_API_KEY;
const [password, session, bot, tenant] = readFileSync("vault", "utf8").split(" ");
process.env.BOT_TOKEN = bot;

const basic = Buffer.from(`ann:${password}`).toString("base64");
const server = createServer((request, response) => {
  const bodies = {
    "/login": { user: "ann", echo: key, sent: basic, home: `/a?b=${encodeURIComponent(key)}`, ticket: session },
    "/me": { town: "Bath", [password]: 1 },
  };
  response.writeHead(200, { "content-type": "application/json", "x-echo": password, connection: "close" });
  response.end(JSON.stringify(bodies[request.url.split("?")[0]] ?? { said: process.env.WRAPPED_SECRET }));
});
const shop = () => `http://127.0.0.1:${server.address().port}`;
before(() => new Promise((resolve) => server.listen(0, "127.0.0.1", resolve)));
after(() => server.close());

test("logs in", async () => {
  const got = await logIn(shop(), key, password, tenant);
  assert.ok(got.echo === key);
});

test(`notifies with ${key}`, async () => {
  const got = await notify(shop(), process.env.BOT_TOKEN);
  assert.ok(got);
});
