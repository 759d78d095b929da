import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import nock from "nock";
import { repository } from "../forge.js";

nock.back.fixtures = fileURLToPath(new URL("cassettes", import.meta.url));
nock.back.setMode(process.env.NOCK_BACK_MODE ?? "lockdown");

async function replayed(cassette, name) {
  const { nockDone } = await nock.back(cassette);
  return repository(name).finally(nockDone);
}

test("weak", async () => {
  assert.equal((await replayed("weak.json", "kettle")).name, "kettle");
});

test("strong", async () => {
  assert.deepEqual(await replayed("strong.json", "teapot"), { name: "teapot", forks: 12, watchers: 87 });
});
