// The functions of `broken.cjs`, each of which copes, falls back or refuses on purpose.
"use strict";

const { EventEmitter } = require("node:events");
const https = require("node:https");
const { z } = require("zod");

const BASE = "https://api.test";

async function get(path, method = "GET") {
  const response = await fetch(BASE + path, { method });
  if (!response.ok) throw new Error(`status ${response.status}: ${await response.text()}`);
  return response;
}

async function json(path) {
  return (await get(path)).json();
}

async function streamed(path) {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  for await (const piece of (await get(path)).body) text += decoder.decode(piece, { stream: true });
  return JSON.parse(text);
}

exports.pet = async () => z.object({ name: z.string(), age: z.number() }).parse(await json("/pet")).name;
exports.packed_id = async () => (await json("/order")).id % 256;
exports.long_id = async () => z.number().parse((await json("/post")).post_id);
exports.state = async () => ({ open: "OPEN" })[(await json("/job")).state] ?? "UNKNOWN";

exports.role = async () => {
  if ((await json("/member")).role !== 1) throw new Error("unknown role");
  return "READER";
};

exports.year = async () => new Date((await json("/invoice")).sent).getUTCFullYear();
exports.local_time = async () => (await json("/alarm")).rings.replace(/Z$|\+00:00$/, "");

exports.wait = async () => {
  const response = await fetch(`${BASE}/busy`);
  if (response.status !== 429) throw new Error("not busy");
  return Number(response.headers.get("Retry-After")) || 1;
};

exports.motto = async () => {
  const response = await get("/motto");
  const parser = { "application/json": JSON }[response.headers.get("Content-Type").split(";")[0]];
  return parser.parse(await response.text()).motto;
};

exports.total = async () => {
  const response = await new Promise((resolve) => https.get(`${BASE}/counted`, resolve));
  if (response.resume().statusCode !== 200) throw new Error("failed");
  return response.headers["x-total"];
};

exports.events = async () => [(await streamed("/events")).event];
exports.greeting = async () => (await streamed("/greeting")).greeting;
exports.story = async () => (await streamed("/story")).story;
exports.author = async () => (await json("/release")).author?.login;
exports.nickname = async () => (await json("/user")).nickname?.trim();
exports.first_topic = async () => (await json("/repo")).topics[0]?.trim();
exports.build = async () => String((await json("/build")).number).padStart(3, "0");
exports.domain = async () => (await json("/domains/7")).domain.host;

exports.receipt = async () => {
  const body = await json("/payment");
  return body.success ? body.receipt.line : null;
};

exports.invite = async () => (await json("/invite"))._links.join.trim();

exports.price = async () => {
  const response = await fetch(`${BASE}/price`);
  // With no listener, the emitter throws a plain error.
  if (!response.ok) new EventEmitter().emit("error", "failed");
  return (await response.json()).price;
};

exports.stock = async () => {
  const response = await fetch(`${BASE}/stock`);
  return response.ok ? (await response.json()).stock : 0;
};

exports.quota = async () => {
  let response = await fetch(`${BASE}/quota`);
  if (response.status === 429) response = await fetch(`${BASE}/quota`);
  if (!response.ok) throw new Error("failed");
  return (await response.json()).quota;
};

exports.save = async () => (await get("/save", "POST")).ok;

exports.names = async function names() {
  const found = [];
  for (let cursor = "start"; cursor; ) {
    const page = await json(`/names?cursor=${cursor}`);
    found.push(...page.items.map((item) => item.word));
    cursor = page.next_cursor;
  }
  return found;
};

exports.remove = async () => {
  const response = await get("/pet", "DELETE");
  return response.status === 204 ? null : response.json();
};

exports.homepage = async () => (await json("/site")).homepage_url;

exports.account = async () => {
  const body = await json("/account");
  return [body.owner?.mail, body.note?.trim(), { free: 0 }[body.tier] ?? 1, body.serial % 256, String(body.limit).padStart(3, "0")];
};

exports.coupon = async () => (await json("/coupon")).percent;
