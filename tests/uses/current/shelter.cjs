// A client for each way of getting a response. A comment after a line gives its uses and their states.
"use strict";

const { PassThrough } = require("node:stream");
const { json } = require("node:stream/consumers");
const axios = require("axios");
const undici = require("undici");

const URL = "http://shelter.test/pet";

exports.byRequest = async () => {
  const response = await undici.request(URL);
  if (response.statusCode >= 400) throw new Error("failed"); // => status unchecked
  const body = await response.body.json();
  return [body.name, body.age, response.headers["retry-after"]]; // => name checked, age unchecked, retry-after unchecked
};

exports.byStream = async () => {
  const sink = new PassThrough();
  await undici.stream(URL, {}, (head) => {
    if (head.statusCode >= 400) sink.destroy(new Error("failed")); // => status unchecked
    return sink.on("error", () => {});
  });
  const body = await json(sink);
  return [body.name, body.age]; // => name checked, age unchecked
};

exports.byFetch = async () => {
  const response = await undici.fetch(URL);
  if (!response.ok) throw new Error("failed"); // => status unchecked
  const body = await response.json();
  return [body.name, body.age, response.headers.get("Retry-After")]; // => name checked, age unchecked, retry-after unchecked
};

exports.byClone = async (fetcher) => {
  const response = await fetcher(URL);
  const body = await response.clone().json();
  if (!response.ok) throw new Error("failed"); // => status unchecked
  return [body.name, body.age, body, await response.json()]; // => name checked, age unchecked
};

exports.byAxios = async (url) => {
  const { data } = await axios.get(url);
  return [data.name, data.age]; // => name checked, age unchecked
};
