// A client with one bug in each function. A comment gives the finding, and what a run needs to make it.
"use strict";

const https = require("node:https");
const { z } = require("zod");

const BASE = "https://api.test";

async function get(path) {
  const response = await fetch(BASE + path);
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response;
}

async function json(path) {
  return (await get(path)).json();
}

function lastByte(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(number); // => crash: is 2147483659
  return bytes[3];
}

exports.pet = async () => {
  const body = await json("/pet");
  return z.strictObject({ name: z.string(), age: z.number() }).parse(body).name; // => crash: has a new property
};

exports.packed_id = async () => lastByte((await json("/order")).id);

exports.long_id = async () => {
  const body = await json("/post");
  return z.int().parse(body.post_id); // => crash: post_id is 9007199254740993
};

exports.state = async () => {
  const body = await json("/job");
  return { open: "open" }[body.state].toUpperCase(); // => crash: state is "new_word"
};

exports.role = async () => {
  const body = await json("/member");
  return { 1: "reader" }[body.role].toUpperCase(); // => crash: role is 97
};

exports.year = async () => {
  const body = await json("/invoice");
  return Number(/^(\d+)-.*:\d\d(Z|\+00:00)$/.exec(body.sent)[1]); // => crash: 10:00:00.123Z
};

exports.local_time = async () => {
  const body = await json("/alarm");
  return /(.+)Z$/.exec(body.rings)[1]; // => crash: 10:00:00.500+00:00
};

exports.wait = async () => {
  const response = await fetch(`${BASE}/busy`);
  const seconds = response.headers.get("Retry-After");
  if (response.status !== 429 || !seconds) throw new Error("not busy");
  return Number(BigInt(seconds)); // => crash: Retry-After is a date
};

exports.motto = async () => {
  const response = await get("/motto");
  const parser = { "application/json": JSON }[response.headers.get("Content-Type")];
  return parser.parse(await response.text()).motto; // => crash: charset
};

exports.total = async () => {
  const response = await new Promise((resolve) => https.get(`${BASE}/counted`, resolve));
  if (response.resume().statusCode !== 200) throw new Error("failed");
  const name = response.rawHeaders.find((word) => word === "X-Total");
  return response.headers[name.toLowerCase()]; // => crash: in another case
};

exports.events = async () => {
  const found = [];
  for await (const piece of (await get("/events")).body) {
    found.push(JSON.parse(Buffer.from(piece).toString()).event); // => captured crash: in other pieces
  }
  return found;
};

exports.greeting = async () => {
  let text = "";
  for await (const piece of (await get("/greeting")).body) {
    text += new TextDecoder("utf-8", { fatal: true }).decode(piece); // => captured crash: inside a character
  }
  return JSON.parse(text).greeting;
};

exports.story = async () => {
  let text = "";
  const response = await get("/story");
  for await (const piece of response.body) text += Buffer.from(piece); // => captured data-garbled: inside a character
  return JSON.parse(text).story;
};

exports.author = async () => {
  const body = await json("/release");
  return body.author.login; // => crash: author is null
};

exports.nickname = async () => {
  const body = await json("/user");
  return body.nickname.trim(); // => crash: nickname is absent
};

exports.first_topic = async () => {
  const body = await json("/repo");
  return body.topics[0].trim(); // => crash: topics is an empty list
};

exports.build = async () => {
  const body = await json("/build");
  return body.number.padStart(3, "0"); // => crash: number is a number
};

exports.receipt = async () => {
  const body = await json("/payment");
  return body.receipt.line; // => crash: receipt is null
};

exports.price = async () => {
  const response = await fetch(`${BASE}/price`);
  const text = await response.text();
  const error = !response.ok && text.includes("<") && JSON.parse(text); // => crash: a 502 with an HTML page
  if (!response.ok) throw new Error(error.message);
  return JSON.parse(text).price;
};

exports.stock = async () => {
  const response = await fetch(`${BASE}/stock`);
  const text = await response.text();
  const [firstLine] = /.+/.exec(text); // => crash: a 503 with no body
  if (!response.ok) throw new Error(firstLine);
  return JSON.parse(text).stock;
};

exports.quota = async () => {
  const response = await fetch(`${BASE}/quota`);
  const wait = response.status === 429 && response.headers.get("Retry-After").trim(); // => crash: a 429 in plain text
  if (!response.ok) throw new Error(`wait ${wait}`);
  return (await response.json()).quota;
};

exports.save = async () => {
  await fetch(`${BASE}/save`, { method: "POST" }); // => error-ignored: Never reads the status
  return true;
};

exports.names = async function names() {
  const found = [];
  for (let cursor = "start"; cursor; ) {
    const page = await json(`/names?cursor=${cursor}`);
    const items = page.items; // => page-dropped: a page is empty
    if (items.length === 0) break;
    found.push(...items.map((item) => item.word));
    cursor = page.next_cursor;
  }
  return found;
};

exports.remove = async () => {
  const response = await fetch(`${BASE}/pet`, { method: "DELETE" });
  if (!response.ok) throw new Error("failed");
  return await response.json(); // => crash: a 204
};

exports.homepage = async () => {
  const body = await json("/site");
  return body.hompage_url; // => never-present: homepage_url
};

exports.account = async () => {
  const body = await json("/account");
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(body.serial); // => specified crash: serial is 2147483659
  return [
    body.owner.mail, // => specified crash: owner is null
    body.note.trim(), // => specified crash: note is absent
    { free: [0] }[body.tier][0], // => specified crash: tier is "paid"
    bytes[3],
    body.limit.padStart(3, "0"), // => specified crash: limit is a number
  ];
};

exports.coupon = async () => {
  const response = await fetch(`${BASE}/coupon`);
  if (response.status >= 429) throw new Error("failed");
  const body = await response.json();
  return body.percent.valueOf(); // => specified crash: a 410
};
