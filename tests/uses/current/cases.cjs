// The tests of `shelter.cjs`, for any runner. Each checks the pet's name, and not its age.
"use strict";

const assert = require("node:assert");
const { once } = require("node:events");
const http = require("node:http");
const undici = require("undici");
const shelter = require("./shelter.cjs");

const PET = { name: "Rex", age: 3 };

const withMockAgent = (get) => async () => {
  const [agent, usual] = [new undici.MockAgent(), undici.getGlobalDispatcher()];
  agent.get("http://shelter.test").intercept({ path: "/pet" }).reply(200, PET, { headers: { "Retry-After": "30" } });
  undici.setGlobalDispatcher(agent);
  const [name] = await get().finally(() => undici.setGlobalDispatcher(usual));
  assert.equal(name, "Rex");
};

module.exports = {
  request: withMockAgent(shelter.byRequest),
  stream: withMockAgent(shelter.byStream),
  fetch: withMockAgent(shelter.byFetch),
  async clone() {
    const [name, , ofClone, ofOriginal] = await shelter.byClone(async () => Response.json(PET));
    assert.equal(name, "Rex");
    assert.equal(JSON.stringify(ofClone), JSON.stringify(ofOriginal));
  },
  async axios() {
    const server = http.createServer((_, response) => response.end(JSON.stringify(PET)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const [name] = await shelter.byAxios(`http://127.0.0.1:${server.address().port}/pet`).finally(() => server.close());
    assert.equal(name, "Rex");
  },
  "no request": () => assert.equal(typeof shelter.byAxios, "function"),
};
