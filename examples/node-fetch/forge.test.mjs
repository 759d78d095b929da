import assert from "node:assert/strict";
import { test } from "node:test";
import { getRepository } from "./forge.mjs";

const fetch = async () => Response.json({ name: "teapot", forks_count: 12 });

test("weak", async () => {
  assert.equal((await getRepository("teapot", { fetch })).name, "teapot");
});

test("strong", async () => {
  assert.deepEqual(await getRepository("teapot", { fetch }), { name: "teapot", forks: 12 });
});
