// node browser.cjs small|large|partial FILE: uses the report of that run in suite.rs or partial.rs as a person would.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const launch = require("./chromium.cjs");

const endpoint = (page, name) => page.locator(".endpoint", { has: page.locator("summary", { hasText: name }) });
const item = (scope, name) => scope.getByRole("treeitem", { name, exact: true }).first();
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel);
const keys = async (page, ...all) => { for (const key of all) await page.keyboard.press(key); };
const has = async (locator, ...patterns) => { for (const it of patterns) assert.match(await locator.innerText(), it); };

async function openUser(page) {
  const users = endpoint(page, "/users/");
  await users.locator("summary").click();
  await users.getByRole("combobox").selectOption({ index: 1 });
  return users;
}

const small = {
  async "causes and findings come first, and a finding leads to its field"(page) {
    assert.deepEqual((await page.locator("h2:visible").allInnerTexts()).map((it) => it.split(" ")[0]), ["Causes", "Findings", "Endpoints"]);
    await has(page.locator(".checked"), /Your tests check \d+ of the \d+/);
    await has(page.locator(".cause").first(), /error-accepted/, /when a success becomes an error/);
    const first = page.locator(".finding").first();
    await has(first, /error-accepted/, /status: 200 → [45]\d\d/, /httpmut-drive replay [0-9a-f]{16}/);
    await first.getByText("Show in the response").click();
    await page.locator("[role=treeitem]:focus").waitFor();
    assert.equal(await focused(page), "status, ignored");
  },

  async "each class has its colour, and a field's mutants and tests are a click away"(page) {
    const users = await openUser(page);
    const colour = (name) => item(users, name).locator(".key").evaluate((it) => getComputedStyle(it).color);
    assert.equal(new Set(await Promise.all(["name, pinned", "email, shape-only", "bio, ignored"].map(colour))).size, 3);
    await item(users, "name, pinned").click();
    await has(users.locator(".panel"), /test_client\.py::test_user/, /killed\s+PVR\s+"Ada" → "/, /assertion/);
    await has(item(users, "password, ignored"), /"\*\*\*"/);
  },

  async "a link between requests can be followed both ways"(page) {
    const users = await openUser(page);
    await users.getByRole("button", { name: "/user/id of POST api.test/login" }).click();
    const login = endpoint(page, "/login");
    await has(login.locator("[role=treeitem]:focus"), /4180\s+↪ linked/);
    await login.locator(".panel").getByRole("button", { name: "GET api.test/users/{id}" }).click();
    await users.locator("[role=treeitem]:focus").waitFor();
  },

  async "filters and search narrow both lists"(page) {
    await page.getByRole("button", { name: "empty-accepted" }).click();
    assert.deepEqual(new Set(await page.locator(".finding .tag").allInnerTexts()), new Set(["empty-accepted"]));
    await page.getByRole("searchbox").fill("users");
    await has(page.locator("#findings"), /Nothing matches/);
    await page.locator("#endpoints .filters").getByRole("button", { name: "shape-only" }).click();
    await item(page, "email, shape-only").waitFor();
    assert.equal(await page.locator(".endpoint").count(), 1);
    assert.equal(await item(page, "name, pinned").count(), 0);
  },

  async "the keyboard reaches a field"(page) {
    await keys(page, "/", ..."plain.json after", "Enter");
    await item(page, "after, pinned").waitFor();
    await keys(page, "j", "j", "j", "Tab", "Tab", "ArrowRight");
    assert.equal(await focused(page), "after, pinned");
    await has(page.locator(".panel"), /test_settings/);
    await keys(page, "ArrowLeft", "ArrowLeft");
    assert.equal(await item(page, "after, pinned").count(), 0);
    await keys(page, "Escape");
    assert.ok((await page.locator(".endpoint").count()) > 1);
  },

  async "the theme follows the system, and can be switched"(page) {
    const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await isDark(), true);
    await keys(page, "t");
    assert.equal(await isDark(), false);
  },

  async "hostile text is shown as text"(page) {
    await page.evaluate(() => document.querySelectorAll("details").forEach((it) => (it.open = true)));
    const items = endpoint(page, "/items/");
    await items.locator(".key", { hasText: "=cmd|</script><img src=x" }).first().click();
    await has(items.locator(".panel"), /<img src=x onerror=alert\(1\)>\]\]>&amp;"\\u001b\[31m\\u202e/);
    assert.equal(await page.locator("img, main script, main a").count(), 0);
  },

  async "without scripts there is still the summary"(page) {
    const plain = await page.context().browser().newPage({ javaScriptEnabled: false });
    await plain.goto(page.url());
    await has(plain.locator("body"), /Score +\d/, /<img src=x/);
    assert.equal(await plain.locator("img").count(), 0);
  },
};

const large = {
  async "a long list keeps its start and the element that a test checks"(page) {
    await item(page, "799, needed").locator(".row").first().click();
    await has(page.getByRole("tree"), /"item 0"/, /\d+ elements not shown/, /"item 799"/);
    await item(item(page, "799, needed"), "name, pinned").click();
    await has(page.locator(".panel"), /one for each fault/, /killed\s+PVR\s+"item 799"/);
  },
};

const partial = {
  async "the large number is how much was decided, and not the score"(page) {
    const card = page.locator("#summary > :first-child");
    await has(card.locator("strong"), /^25%\s+decided$/);
    await has(card, /The run is partial: 1 of 4 faults/, /Score so far 100\.0/);
  },
};

async function main([task, file]) {
  const [browser, url] = [await launch(), pathToFileURL(file).href];
  try {
    const page = await browser.newPage({ offline: true });
    page.setDefaultTimeout(120_000);
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error));
    page.on("console", (message) => trouble.push(message.text()));
    page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
    for (const [name, step] of Object.entries({ small, large, partial }[task])) {
      console.log(name);
      await page.goto(url);
      await page.locator("#page").waitFor();
      await step(page);
      assert.deepEqual(trouble, []);
    }
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2));
