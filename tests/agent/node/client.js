const { readFileSync } = require("node:fs");

class ApiError extends Error {}

const load = (name) => JSON.parse(readFileSync(`data/${name}.json`, "utf8"));
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function objects() {
  return load("objects").n; // objects
}

function stumbles() {
  return load("stumbles").n;
}

function refuses() {
  if (load("refuses").n !== 1) throw new ApiError("no /things?token=8f3a9c1d7e"); // refuses
}

function crashes() {
  if (load("crashes").n !== 1) throw new ApiError(load("crashes").error.message); // crashes
}

async function retries() {
  for (let attempt = 0; attempt < 2; attempt++) {
    if (load("retries").n === 1) return;
    await sleep(60000);
  }
  throw new ApiError("gave up"); // retries
}

async function waits() {
  load("waits");
  await sleep(50);
}

async function fetches(fetch) {
  const response = await fetch("https://api.test/things");
  if (!response.ok) throw new ApiError(`status ${response.status}`);
  return (await response.json()).n;
}

module.exports = { objects, stumbles, refuses, crashes, retries, waits, fetches };
