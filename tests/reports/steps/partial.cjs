// A run that was stopped after one of its four faults.
const assert = require("node:assert/strict");
const { assertAccessible, has, item, open } = require("./using.cjs");

module.exports = {
  async "the large number is how much was decided, and not the score"(page) {
    const card = page.locator("#summary > :first-child");
    await has(card.locator("strong"), /^25%\s+decided$/);
    await has(card, /The run is partial: 1 of 4 faults/, /Score so far 100\.0/);
  },

  async "undecided fields are counted, marked and drawn as their share"(page) {
    await has(page.locator("#summary"), /undecided\s+4\s+some of its mutants have no verdict/);
    await has(page.locator("#endpoints .filters"), /undecided 4/);
    const endpoint = await open(page, "endpoint", "a.json");
    const width = async (selector) => (await endpoint.locator(`> summary ${selector}`).boundingBox()).width;
    assert.equal(await width(".bar [data-tone=undecided]"), await width(".bar"));
    assert.ok(await item(endpoint, "b, undecided").isVisible());
    await assertAccessible(page);
  },
};
