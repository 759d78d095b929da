// Replays each file with the named recorder, and prints the status and the body that a client gets.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const [recorder, ...files] = process.argv.slice(2);
const print = (status, text) => console.log(JSON.stringify({ status, body: JSON.parse(text) }));

async function printResponse(url) {
  const response = await fetch(url);
  print(response.status, await response.text());
}

async function freePort() {
  const server = http.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  server.close();
  return port;
}

async function inBrowser(file, update, url) {
  const browser = await require("playwright-core").chromium.launch({ executablePath: "/usr/bin/chromium" });
  const context = await browser.newContext();
  await context.routeFromHAR(file, { update, url });
  const response = await (await context.newPage()).goto(url);
  print(response.status(), await response.text());
  await context.close();
  await browser.close();
}

const RECORDERS = {
  async "record-playwright"(file) {
    const server = http.createServer((_, out) => out.setHeader("Content-Type", "application/json").end('{"ok":true}'));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${server.address().port}/a`;
    fs.writeFileSync("url", url);
    fs.rmSync(file);
    await inBrowser(file, true, url);
  },
  playwright: (file) => inBrowser(file, false, fs.readFileSync("url", "utf8")),
  async talkback(file) {
    const options = { host: "https://api.test", path: path.dirname(file), record: "DISABLED", silent: true, summary: false };
    const handler = await require("talkback").requestHandler(options);
    const response = await handler.handle({ url: "/a", method: "GET", headers: {}, body: Buffer.alloc(0) });
    print(response.status, response.body.toString());
  },
  async mockoon(file) {
    const { EnvironmentSchema } = require("@mockoon/commons");
    const { MockoonServer } = require("@mockoon/commons-server");
    const { value } = EnvironmentSchema.validate(JSON.parse(fs.readFileSync(file)));
    const rootChildren = value.routes.map(({ uuid }) => ({ type: "route", uuid }));
    const environment = { ...value, rootChildren, port: await freePort(), hostname: "127.0.0.1" };
    const server = new MockoonServer(environment, { enableAdminApi: false });
    const started = once(server, "started");
    server.start();
    await started;
    await printResponse(`http://127.0.0.1:${environment.port}/a`);
  },
  async mockserver(file) {
    const port = await freePort();
    const flags = [`-Dmockserver.initializationJsonPath=${file}`, "-Dmockserver.localBoundIP=127.0.0.1", "-XX:TieredStopAtLevel=1"];
    const jar = path.join(process.env.LIBRARIES, "mockserver-netty-jar-with-dependencies.jar");
    const server = spawn("java", [...flags, "-jar", jar, "-serverPort", port], { stdio: "ignore" });
    const isServed = () => fetch(`http://127.0.0.1:${port}/a`).then((response) => response.status !== 404, () => false);
    for (let tries = 0; tries < 300 && !(await isServed()); tries++) await sleep(200);
    await printResponse(`http://127.0.0.1:${port}/a`).finally(() => server.kill());
  },
  async octokit(file) {
    const { default: fixtures } = await import(require.resolve("@octokit/fixtures"));
    fixtures.mock(JSON.parse(fs.readFileSync(file)));
    const [response] = await once(require("node:https").get("https://api.test/a"), "response");
    print(response.statusCode, await require("node:stream/consumers").text(response));
  },
};

(async () => {
  for (const file of files) await RECORDERS[recorder](file);
  process.exit(0);
})();
