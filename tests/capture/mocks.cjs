// Each case gets the same response from another mock, and checks its status and one of its two numbers.
"use strict";

const assert = require("node:assert");
const http = require("node:http");

const URL = "http://api.test/thing";
const BODY = { checked: 1, unchecked: 2 };

async function check(pending) {
  const response = await pending;
  assert.ok(response.ok);
  assert.equal((await response.clone().json()).checked, 1);
  assert.equal(JSON.parse(await response.text()).checked, 1);
}

async function checkWithHttp(urlOrOptions) {
  const response = await new Promise((resolve) => http.get(urlOrOptions, resolve));
  const pieces = await response.toArray();
  assert.equal(response.statusCode, 200);
  assert.equal(JSON.parse(Buffer.concat(pieces)).checked, 1);
}

async function checkWithDispatcher(pending) {
  const { statusCode, headers, body } = await pending;
  const text = await body.text();
  assert.equal(statusCode, 200);
  assert.equal(text.length, headers["content-length"]);
  assert.equal(JSON.parse(text).checked, 1);
}

/** A mock may keep one response for many tests, and hand each a clone of it. */
const template = new Response(JSON.stringify(BODY));

async function withNock(use, name = "nock") {
  const nock = require(name);
  if (!nock.isActive()) nock.activate();
  nock("http://api.test").post("/thing").reply(200, BODY).get("/thing").reply(200, BODY).get("/").reply(200, BODY);
  await use().finally(() => [nock.cleanAll(), nock.restore()]);
}

async function withMsw(use) {
  const { http, HttpResponse } = require("msw");
  const server = require("msw/node").setupServer(http.all(URL, () => HttpResponse.json(BODY)));
  server.listen();
  await use().finally(() => server.close());
}

async function withMockAgent(use) {
  const undici = require("undici");
  const [agent, usual] = [new undici.MockAgent(), undici.getGlobalDispatcher()];
  agent.get("http://api.test").intercept({ path: "/thing" }).reply(200, BODY, { headers: { "content-length": "27" } });
  undici.setGlobalDispatcher(agent);
  await use(undici).finally(() => undici.setGlobalDispatcher(usual));
}

module.exports = {
  injected: () => check(Promise.resolve(new Response(JSON.stringify(BODY)))),
  nock_fetch: () => withNock(() => check(fetch(URL, { method: "POST" }))),
  nock_http: () => withNock(() => checkWithHttp(URL)),
  // nock 13 leaves a request's method and path undefined if its options leave them out.
  nock_13: () => withNock(() => checkWithHttp({ host: "api.test" }), "nock-13"),
  msw_fetch: () => withMsw(() => check(fetch(URL, { method: "POST" }))),
  msw_http: () => withMsw(() => checkWithHttp(URL)),
  fetch_mock: () => check(require("fetch-mock").default.createInstance().get(URL, BODY).fetchHandler(URL)),
  mock_agent: () => withMockAgent(() => check(fetch(URL))),
  undici_fetch: () => withMockAgent((undici) => check(undici.fetch(URL))),
  undici_request: () => withMockAgent((undici) => checkWithDispatcher(undici.request(URL))),
  undici_pool: () =>
    withMockAgent((undici) => checkWithDispatcher(undici.getGlobalDispatcher().get("http://api.test").request({ method: "GET", path: "/thing" }))),
  template_once: () => check(Promise.resolve(template.clone())),
  template_again: () => check(Promise.resolve(template.clone())),
  async clone_first() {
    const response = new Response(JSON.stringify(BODY));
    const body = await response.clone().json();
    assert.ok(response.ok);
    assert.equal(body.checked, 1);
    assert.deepEqual(await response.json(), body);
  },
  async both_taps() {
    const server = http.createServer((_, response) => response.end(JSON.stringify(BODY)));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    await check(fetch(`http://127.0.0.1:${server.address().port}/thing`)).finally(() => {
      server.closeAllConnections();
      server.close();
    });
  },
};
