// Starts the installed Chromium, headless and with no network.
const { execFileSync } = require("node:child_process");
const { chromium } = require("playwright-core");

module.exports = () =>
  chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
