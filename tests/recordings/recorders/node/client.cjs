// Records or replays requests with nock or Polly.js, and prints what the client received.
// Usage: client.cjs record|replay nock|polly "URL..." CASSETTE...
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { buffer } = require("node:stream/consumers");
const zlib = require("node:zlib");

const [mode, recorder, urls, ...cassettes] = process.argv.slice(2);

async function fetchAll() {
  const seen = [];
  for (const url of urls.split(" ")) {
    const response = await new Promise((resolve, reject) => http.get(url, resolve).on("error", reject));
    const wire = await buffer(response);
    const length = Number(response.headers["content-length"] ?? wire.length);
    if (length !== wire.length) {
      throw new Error(`the length is ${length}, but the body has ${wire.length} bytes`);
    }
    const body = response.headers["content-encoding"] ? zlib.gunzipSync(wire) : wire;
    seen.push({ status: response.statusCode, headers: response.headers, body: body.toString() });
  }
  return seen;
}

async function withNock(cassette) {
  const { back } = require("nock");
  back.fixtures = path.resolve(path.dirname(cassette));
  back.setMode(mode === "record" ? "record" : "lockdown");
  const { nockDone } = await back(path.basename(cassette));
  const seen = await fetchAll();
  nockDone();
  return seen;
}

async function withPolly(cassette) {
  const { Polly } = require("@pollyjs/core");
  const polly = new Polly("things", {
    mode,
    adapters: [require("@pollyjs/adapter-node-http")],
    persister: require("@pollyjs/persister-fs"),
    persisterOptions: { fs: { recordingsDir: "polly" }, disableSortingHarEntries: true },
    recordIfMissing: mode === "record",
    logLevel: "silent",
  });
  const stored = path.join("polly", polly.recordingId, "recording.har");
  if (mode === "replay") fs.copyFileSync(cassette, stored);
  const seen = await fetchAll();
  await polly.stop();
  if (mode === "record") fs.copyFileSync(stored, cassette);
  return seen;
}

async function main() {
  for (const cassette of cassettes) {
    console.log(JSON.stringify(await (recorder === "nock" ? withNock : withPolly)(cassette)));
  }
}

main();
