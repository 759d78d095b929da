// A run with more mutants than the page shows.
const assert = require("node:assert/strict");
const { follow, has, item, open } = require("./using.cjs");

module.exports = {
  async "a long list keeps its start and the element that a test checks"(page) {
    await open(page, "endpoint", "items.json");
    await item(page, "799, needed").locator(".row").first().click();
    await has(page.getByRole("tree"), /"item 0"/, /\d+ elements not shown/, /"item 799"/);
    await item(item(page, "799, needed"), "name, pinned").click();
    await has(page.locator(".panel"), /one for each fault/, /killed\s+another value of the same form \(PVR\)\s+"item 799"/);
  },

  async "a finding leads to its own mutant, although another of its fault was killed"(page) {
    const finding = await open(page, "finding", "empty-accepted");
    const [id] = (await finding.innerText()).match(/[0-9a-f]{16}/);
    await follow(finding, "Show in the response");
    await has(page.locator(".mutant.wanted"), new RegExp(`^(survived|missed)\\s+emptied.*${id}`, "s"));
    assert.equal(await page.locator(".mutant", { hasText: /killed\s*emptied/ }).count(), 1);
  },
};
