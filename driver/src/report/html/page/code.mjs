// One of the client's files, with each line that reads a response marked by its state.
import { addressed, responseLink, testLink } from "./address.mjs";
import { USE_MEANINGS, USE_STATES, bar, button, code, counted, countsOf, disclosure, facts, h, shortList, tag, unpack } from "./elements.mjs";
import { findingFacts, findingLink } from "./finding.mjs";

/** So many lines are shown above and below each marked one. */
const CONTEXT = 3;
/** A line with several uses has the state that comes first here. */
const WORST_FIRST = ["never-present", "unchecked", "weak", "undecided", "checked"];

/** @param {object} report @param {object} file
 * @returns {HTMLDetailsElement & {marked: Map<number, HTMLDetailsElement>}} */
export function fileRow(report, file) {
  const marked = new Map();
  const contents = async () => {
    const { lines, uses } = await unpack(`file-${file.number}`);
    for (const [line, own] of Map.groupBy(uses, (use) => use.line)) {
      marked.set(line, markedLine(report, file.path, line, lines[line - 1], own));
    }
    return h("div.listing", {}, listing(lines, marked));
  };
  const summary = [code(file.path), countsOf(report.useStates, file.counts), bar(USE_STATES, file.counts)];
  return Object.assign(addressed(disclosure("details.file", summary, contents), { section: "source", file: file.path }), { marked });
}

const lineParts = (line, text) => [h("span.number", {}, String(line)), h("code", {}, text || " ")];

/** The lines, with a button in place of each long stretch that has no mark. */
function listing(lines, marked) {
  const plain = (line) => h("div.line", {}, lineParts(line, lines[line - 1]));
  const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, offset) => from + offset);
  const stretch = (from, to) => {
    const [start, end] = [from === 1 ? from : from + CONTEXT, to > lines.length ? to : to - CONTEXT];
    if (end - start <= CONTEXT) return range(from, to).map(plain);
    const gap = button(() => gap.replaceWith(...range(start, end).map(plain)), `Show ${counted(end - start, "line")}`);
    return [range(from, start).map(plain), gap, range(end, to).map(plain)];
  };
  const numbers = [0, ...marked.keys()].sort((a, b) => a - b);
  return numbers.map((line, position) => [marked.get(line), stretch(line + 1, numbers[position + 1] ?? lines.length + 1)]);
}

function markedLine(report, file, line, text, uses) {
  const state = WORST_FIRST.find((one) => uses.some((use) => use.state === one));
  const row = disclosure("details.use", [lineParts(line, text), tag(state)], () => uses.map((use) => useFacts(report, use)));
  row.dataset.tone = state;
  row.firstChild.classList.add("line");
  return addressed(row, { section: "source", file, line });
}

function useFacts(report, { key, state, finding: position, tests, responses, recordings }) {
  const finding = report.findings[position];
  const others = recordings > responses.length && h("small", {}, `and ${counted(recordings - responses.length, "more recording")}`);
  return facts([
    ["Reads", [code(key), " ", tag(state), " ", finding ? findingLink(finding, finding.message) : USE_MEANINGS[state]]],
    ...(finding ? findingFacts(finding) : []),
    ["Get a patch", finding?.kind === "unchecked" && !finding.patch && !finding.why_no_patch && code(`httpmut-drive suggest --cause ${finding.cause}`)],
    ["Responses", responses.length > 0 && [shortList(responses, 3, ([name, at]) => responseLink(at, code(name))), others]],
    ["Tests", shortList(tests, 3, testLink)],
  ]);
}
