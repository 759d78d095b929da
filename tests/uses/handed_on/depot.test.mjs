import assert from "node:assert";
import { createServer } from "node:http";
import { test } from "node:test";
import * as depot from "./depot.mjs";

async function serve(context, status) {
  const headers = { "content-type": "application/json", "x-left": "41", etag: "abc", connection: "close" };
  const server = createServer((_, response) => response.writeHead(status, headers).end(status === 200 ? '{"count":3,"price":5}' : ""));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/stock`;
}

test("axios", async (context) => assert.deepEqual((await depot.withAxios(await serve(context, 200))).slice(0, 2), ["41", 3]));
test("axios, gone", async (context) => assert.equal(await depot.withAxios(await serve(context, 410)), null));
test("an error of axios", async (context) => assert.equal(await depot.withAxiosError(await serve(context, 404)), 404));
test("got", async (context) => assert.equal((await depot.withGot(await serve(context, 200)))[1], 3));
test("node-fetch", async (context) => assert.equal(await depot.withNodeFetch(await serve(context, 200)), "41"));
test("node-fetch, gone", async (context) => assert.equal(await depot.withNodeFetch(await serve(context, 410)), null));
test("a search", async (context) => assert.equal(await depot.searched(await serve(context, 200)), "3"));

test("an imitation", async () => {
  const body = { stars: 12, tags: ["red", "blue"], name: "ann/a-long-teapot" };
  const { stars, tags, owner } = await depot.imitated(async () => ({ text: async () => JSON.stringify(body) }));
  assert.deepEqual([stars, tags.length, owner], [12, 2, "ann"]);
});
