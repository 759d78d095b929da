// A run of a traced client, for which `suggest` has printed a patch.
const assert = require("node:assert/strict");
const { NARROW, assertAccessible, follow, has, isInView, item, keys, open, row, search } = require("./using.cjs");

const selected = (scope) => scope.locator("[aria-selected=true]");
const heading = (scope) => scope.locator(".panel:visible h3");
const background = (locator) => locator.evaluate((it) => getComputedStyle(it).backgroundColor);

module.exports = {
  async "a line of source has its state, and leads to its patch, responses and tests"(page) {
    await follow(await open(page, "cause", "No test checks"), "issues.py:9");
    const line = page.locator(".use[open]");
    await has(line, /9\s+.*labels"\]\[1\]\["name"\]/, /unchecked/, /\+ +assert issue\["label"\] == "docs"/);
    assert.ok(await isInView(line));
    const states = await page.locator(".use").evaluateAll((all) => all.map((it) => it.dataset.tone));
    assert.deepEqual(states, ["checked", "unchecked", "never-present"]);
    await follow(line, "data/1.har");
    await has(heading(page), /^\/labels/);
    await page.goBack();
    await follow(line, "test_issues.py::test_first");
    await has(page.locator(".test[open]"), /Catches changes in/);
  },

  async "a finding leads to its own element, and Back and a reload return to each place"(page) {
    await search(page, "name");
    const finding = await open(page, "finding", "reads name");
    await has(finding, /issues\.py:9:9/);
    const ofFinding = page.url();
    await follow(finding, "Show in the response");
    for (const step of [() => null, () => page.reload()]) {
      await step();
      await has(heading(page), /^\/labels\/1\/name/);
      await has(selected(page), /"docs"/);
    }
    await page.goBack();
    assert.equal(page.url(), ofFinding);
    await has(page.locator(".finding[open]"), /reads name/);
    assert.equal(await page.getByRole("searchbox").inputValue(), "name");
    assert.ok(await isInView(page.locator(".finding[open]")));
    await page.goBack();
    await page.locator("#summary").waitFor();
  },

  async "the address of a section opens there"(page) {
    await page.setViewportSize({ width: 1000, height: 300 });
    await page.goto(`${page.url()}#endpoints`);
    await page.reload();
    await page.locator("#endpoints h2:focus").waitFor();
    assert.ok(await isInView(page.locator("#endpoints h2")));
  },

  async "a search finds a test that only kills, a recording, a path with an index and a mutant"(page) {
    await search(page, "test_only_kills");
    await has(page.locator(".test"), /[1-9]\d* kills?, 0 findings/, /\/total/);
    await search(page, "data/total.json");
    await has(page.locator(".recording"), /Read by\s+test_issues\.py::test_only_kills/);
    await search(page, "/labels/1/name");
    await has(heading(page), /^\/labels\/1\/name/);
    const [id] = (await page.locator(".panel:visible .mutant").last().innerText()).match(/[0-9a-f]{16}/);
    await search(page, id);
    await has(page.locator(".found"), /survived|covered/, /\/labels\/\d\/name/, /\.har:1:[1-9]\d+/);
    await assertAccessible(page);
    await search(page, "nowhere");
    await has(page.locator("main"), /^Nothing matches\.$/);
  },

  async "a filter counts what a click on it will list"(page) {
    await search(page, "onwer");
    for (const [kind, count] of [["unchecked", 0], ["never-present", 1]]) {
      const filter = page.locator("#findings .filters").getByRole("button", { name: kind });
      await has(filter, new RegExp(` ${count}$`));
      await filter.click();
      assert.equal(await page.locator(".finding").count(), count);
      await filter.click();
    }
  },

  async "a field that was searched for is selected, and stays so through Esc, a filter and another response"(page) {
    await search(page, "title");
    const issues = await open(page, "endpoint", "/issues/");
    await has(heading(issues), /^\/title/);
    await selected(issues).click();
    await keys(page, "Escape");
    await has(issues.getByRole("tree"), /labels/);
    await has(issues.locator("[role=treeitem]:focus"), /^title/);
    const filter = page.locator("#endpoints .filters").getByRole("button", { name: "pinned" });
    await filter.click();
    await has(heading(issues), /^\/title/);
    assert.ok(await filter.evaluate((it) => it === document.activeElement));
    await issues.getByRole("combobox").selectOption({ index: 2 });
    await has(selected(issues), /"Second"/);
    await item(issues, "body, holder").locator(".row").first().click();
    await has(issues.locator(".panel"), /the tests notice changes inside it/);
  },

  async "an open finding stays open under a filter"(page) {
    const finding = await open(page, "finding", "reads name");
    await page.locator("#findings .filters").getByRole("button", { name: "unchecked" }).click();
    await has(finding, /Patch/);
  },

  async "on a phone the navigation shows, and a field's panel comes into view"(page) {
    await page.setViewportSize(NARROW);
    await follow(page.locator("nav"), "Endpoints");
    const issues = await open(page, "endpoint", "/issues/");
    await item(issues, "title, pinned").click();
    assert.ok(await isInView(heading(issues)));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), NARROW.width);
  },

  async "hovering doesn't look like selecting, and a button that has copied says Copy again"(page) {
    const issues = await open(page, "endpoint", "/issues/");
    await item(issues, "title, pinned").click();
    const hovered = item(issues, "name, shape-only").locator(".row");
    await hovered.hover();
    assert.notEqual(await background(hovered), await background(selected(issues).locator(".row")));
    const copy = row(page, "cause", "1.").locator(".command button").first();
    await copy.click();
    await has(copy, /Copied|Selected/, /^Copy$/);
    await assertAccessible(page);
  },
};
