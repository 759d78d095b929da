// A cause: its lines, and the commands that fix it.
import { addressed, link } from "./address.mjs";
import { code, command, counted, disclosure, facts, h, shortList, tag } from "./elements.mjs";
import { bugFacts, findingLink } from "./finding.mjs";

const LINES_AT_FIRST = 8;
/** No assertion fixes a finding of these kinds. */
const NEVER_PATCHED = ["never-present", "error-untested", "weak", "unused", "untested"];

/** @param {object} report @param {object} cause */
export function causeRow(report, { number: rank, kind, about, message, lines, findings, tests }) {
  const drawLine = ({ file, line, text, finding: position }) => {
    const [finding, place] = [report.findings[position], code(`${file}:${line}`)];
    const target = finding.is_about_code && !finding.response ? link({ section: "source", file, line }, place) : findingLink(finding, place);
    return h("div.place", {}, target, h("div", {}, code(text), finding.patch && h("div.added", {}, code(finding.suggestion))));
  };
  const first = report.findings[findings[0]];
  const mayGetPatch = about === "tests" && findings.some((position) => !NEVER_PATCHED.includes(report.findings[position].kind));
  const contents = () => [
    shortList(lines, LINES_AT_FIRST, drawLine),
    facts([
      ...bugFacts(first),
      ["Replay", first.response && command(first.replay)],
      mayGetPatch ? ["Get a patch", command(`httpmut-drive suggest --cause ${rank}`)] : ["To fix it", first.suggestion],
      ["After a fix", command(`httpmut-drive recheck --cause ${rank}`)],
    ]),
  ];
  const size = [counted(findings.length, "finding"), tests > 0 && counted(tests, "test")].filter(Boolean).join(", ");
  const summary = [h("b", {}, `${rank}.`), tag(kind), h("span", {}, message, " ", h("small", {}, size))];
  return addressed(disclosure("details.cause", summary, contents), { section: "causes", cause: rank });
}
