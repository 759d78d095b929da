// A run of source mutants, with a remark. The test has put the id of a killed mutant into the page as `#killed`.
const { assertAccessible, has, open, search } = require("./using.cjs");

module.exports = {
  async "the source score, the remark and the survivors are shown, and a killed mutant can be found"(page) {
    await has(page.locator("#summary"), /The tests caught \d+ of \d+ changes to the code/);
    await has(page.locator(".remark").first(), /unbuilt\.c/);
    await has(await open(page, "survivor", "> becomes >="), /grade\.c:1:\d+/, /return points > 10/);
    await assertAccessible(page);
    await search(page, await page.locator("#killed").textContent());
    await has(page.locator(".found"), /killed/, /grade\.c:1:/);
  },
};
