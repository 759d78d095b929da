// What the steps do with a page, and what they assert of it.
const assert = require("node:assert/strict");
const axe = require("axe-core");

const NARROW = { width: 390, height: 800 };

const row = (page, kind, text) => page.locator(`details.${kind}`, { has: page.locator("> summary", { hasText: text }) }).first();
/** The item of a tree that is described as `key, state`. */
const item = (scope, described) => {
  const [key, state] = described.split(", ");
  return scope.locator(`[role=treeitem][aria-description="${state}"]:has(> .row > .key:text-is("${key}")):visible`).first();
};
const follow = (scope, name) => scope.getByRole("link", { name }).first().click();
const search = (page, text) => page.getByRole("searchbox").fill(text);

async function open(page, kind, text) {
  const found = row(page, kind, text);
  if (!(await found.evaluate((it) => it.open))) await found.locator("> summary").click();
  await found.locator("> .contents").waitFor();
  return found;
}

async function keys(page, ...all) {
  for (const key of all) await page.keyboard.press(key);
}

/** Waits for each pattern, since the page unpacks what it shows only when that is opened. */
async function has(locator, ...patterns) {
  const text = () => locator.innerText();
  for (const pattern of patterns) {
    for (let tries = 0; tries < 600 && !pattern.test(await text()); tries++) await locator.page().waitForTimeout(50);
    assert.match(await text(), pattern);
  }
}

/** Whether the element's first line is on the screen. */
async function isInView(locator) {
  const [box, { height }] = [await locator.boundingBox(), locator.page().viewportSize()];
  return box.y >= 0 && box.y + Math.min(box.height, 30) <= height;
}

/** Opens every row, and checks the page with axe-core in both themes, the one wide and the other narrow. */
async function assertAccessible(page) {
  for (const selector of [".list > details", ".use"]) {
    await page.evaluate((all) => Promise.all([...document.querySelectorAll(all)].map((it) => it.show())), selector);
  }
  await page.evaluate(axe.source);
  for (const [colorScheme, size] of [["light", page.viewportSize()], ["dark", NARROW]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    const { violations, passes } = await page.evaluate("axe.run()");
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
    assert.ok(passes.some(({ id }) => id === "color-contrast"));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), size.width);
  }
}

module.exports = { NARROW, assertAccessible, follow, has, isInView, item, keys, open, row, search };
