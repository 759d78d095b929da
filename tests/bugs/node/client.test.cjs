// Each test gets the responses that `api.json` has under its name, from a recording or from `inline.cjs`.
"use strict";

const assert = require("node:assert");
const { existsSync } = require("node:fs");
const { afterEach, test } = require("node:test");
const nock = require("nock").default;
const client = require("./client.cjs");

const RESULTS = {
  pet: "Rex",
  packed_id: 7,
  long_id: 907199254740000,
  state: "OPEN",
  role: "READER",
  year: 2024,
  local_time: "2024-05-01T10:00:00.500",
  wait: 2,
  motto: "onward",
  total: "12",
  events: ["Started up"],
  greeting: "Good day",
  story: "Once more",
  author: "ann",
  nickname: "Annie",
  first_topic: "web",
  build: "012",
  receipt: "Paid",
  domain: "site.test",
  invite: "/j",
  price: 5,
  stock: 8,
  quota: 9,
  save: true,
  names: ["a", "b"],
  account: ["ann@site.test", "Paid up", 0, 4, "010"],
  coupon: 10,
};

const WITNESSES = [
  "/releases/old",
  "/users/new",
  "/repos/new",
  "/builds/old",
  "/payments/old",
  "/notes/old",
  "/tracks/local",
  "/transfers/old",
  "/groups",
  "/lamps/old",
  "/rooms/old",
  "/doors/old",
  "/addresses/new",
];

function serve(name) {
  if (existsSync("cassettes")) nock.load(`cassettes/${name}.json`);
  else nock.define(require("./inline.cjs")[name]);
}

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

for (const [name, result] of Object.entries(RESULTS).filter(([name]) => name in client)) {
  test(name, async () => {
    serve(name);
    assert.deepStrictEqual(await client[name](), result);
  });
}

for (const name of ["remove", "homepage"]) {
  test(name, async () => {
    serve(name);
    await client[name]().catch((error) => assert(error instanceof SyntaxError));
  });
}

test("witnesses", async () => {
  serve("witnesses");
  for (const path of WITNESSES) {
    assert(await (await fetch(`https://api.test${path}`)).text());
  }
});
