// A run without a tracer, whose recordings are full of secrets and hostile text.
const assert = require("node:assert/strict");
const { assertAccessible, follow, has, item, keys, open, row, search } = require("./using.cjs");

const focused = (page) => page.locator("[role=treeitem]:focus");

async function openUser(page) {
  const users = await open(page, "endpoint", "/users/");
  await users.getByRole("combobox").selectOption({ index: 1 });
  return users;
}

module.exports = {
  async "the page opens on the headline and the causes, and a cause leads to its field"(page) {
    assert.deepEqual((await page.locator("h2:visible").allInnerTexts()).map((it) => it.split(" ")[0]), ["Causes", "Findings", "Endpoints"]);
    await has(page.locator("#summary > :first-child"), /Your tests check \d+ of the \d+/);
    await has(page.locator(".cause").first(), /error-accepted/, /when a success becomes an error/, /suggest --cause 1/);
    await follow(page.locator(".cause").first(), /test_client\.py/);
    await has(page.locator(".finding[open]"), /error-accepted/, /status: 200 → [45]\d\d/, /httpmut-drive replay [0-9a-f]{16}/);
    await follow(page.locator(".finding[open]"), "Show in the response");
    await has(focused(page), /^status/);
  },

  async "each class has its colour, and a field's mutants and tests are a click away"(page) {
    const users = await openUser(page);
    const colour = (name) => item(users, name).locator(".key").evaluate((it) => getComputedStyle(it).color);
    assert.equal(new Set(await Promise.all(["name, pinned", "email, shape-only", "bio, ignored"].map(colour))).size, 3);
    await item(users, "name, pinned").click();
    await has(users.locator(".panel"), /test_client\.py::test_user/, /killed\s+another value of the same form \(PVR\)\s+"Ada" → "/, /assertion/);
    await has(item(users, "password, ignored"), /"\*\*\*"/);
  },

  async "a link between requests can be followed both ways"(page) {
    const users = await openUser(page);
    await follow(users, "/user/id of POST api.test/login");
    const login = row(page, "endpoint", "/login");
    await has(login.locator("[role=treeitem]:focus"), /4180\s+↪ linked/);
    await follow(login.locator(".panel"), "GET api.test/users/{id}");
    await users.locator("[role=treeitem]:focus").waitFor();
  },

  async "filters and search narrow the lists"(page) {
    await page.getByRole("button", { name: "empty-accepted" }).click();
    assert.deepEqual(new Set(await page.locator(".finding .tag").allInnerTexts()), new Set(["empty-accepted"]));
    await search(page, "users");
    await has(page.locator("#findings"), /Nothing matches/);
    await page.locator("#endpoints .filters").getByRole("button", { name: "shape-only" }).click();
    await item(page, "email, shape-only").waitFor();
    assert.equal(await page.locator(".endpoint").count(), 1);
    assert.equal(await item(page, "name, pinned").count(), 0);
  },

  async "the keyboard reaches a field"(page) {
    await keys(page, "/", ..."plain.json after");
    await item(page, "after, pinned").waitFor();
    await keys(page, "Enter", "j", "k", "Tab", "Tab");
    await has(focused(page), /^after/);
    await has(page.locator(".panel:visible"), /test_settings/);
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

  async "hostile text is shown as text, and the page is accessible"(page) {
    const items = await open(page, "endpoint", "/items/");
    await items.locator(".key", { hasText: "=cmd|</script><img src=x" }).first().click();
    await has(items.locator(".panel"), /<img src=x onerror=alert\(1\)>\]\]>&amp;"\\u001b\[31m\\u202e/);
    await assertAccessible(page);
    assert.equal(await page.locator("img, main script, a:not([href^='#'])").count(), 0);
  },

  async "without scripts there is still the summary"(page) {
    const plain = await page.context().browser().newPage({ javaScriptEnabled: false });
    await plain.goto(page.url());
    await has(plain.locator("body"), /Score +\d/, /<img src=x/);
    assert.equal(await plain.locator("img").count(), 0);
  },
};
