// A change to the code that no test notices.
import { addressed, testLink } from "./address.mjs";
import { code, disclosure, facts, h, shortList } from "./elements.mjs";

/** @param {object} survivor */
export function survivorRow({ id, file, line, column, change, code: text, missed_by: tests = [] }) {
  const contents = () => facts([["Line", code(text)], ["Missed by", shortList(tests, 5, testLink)], ["Mutant", code(id)]]);
  const summary = [h("span", {}, h("b", {}, `${file}:${line}:${column} `), code(change))];
  return addressed(disclosure("details.survivor", summary, contents), { section: "survivors", mutant: id });
}
