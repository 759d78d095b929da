// A finding: its row, and what is known of it.
import { addressed, link, responseLink, testLink } from "./address.mjs";
import { code, command, disclosure, facts, h, tag } from "./elements.mjs";

/** @param {object} finding */
export function findingRow(finding) {
  const { kind, test, field, file, line, column, message, is_about_code: isAboutCode } = finding;
  const place = code(`${file}:${line}:${column}`);
  const contents = () => facts([
    ["Cause", link({ section: "causes", cause: finding.cause }, `Cause ${finding.cause}`)],
    isAboutCode ? ["Source", finding.response ? place : link({ section: "source", file, line }, place)] : [finding.is_in_source ? "Source" : "Recording", place],
    ["Test", test && testLink(test)],
    ...findingFacts(finding),
  ]);
  const summary = [tag(kind), code((!isAboutCode && test) || field || file), h("span.faint", {}, message)];
  return addressed(disclosure("details.finding", summary, contents), { section: "findings", finding: finding.number });
}

/** The facts that a finding's row and its line of source both show. @param {object} finding */
export function findingFacts(finding) {
  const { request, change, verified, at, suggestion, patch, why_no_patch: whyNoPatch, replay } = finding;
  const inResponse = at && responseLink(at, "Show in the response");
  return [
    ["Request", code(request)],
    ...bugFacts(finding),
    ["Change", (change || at) && [code(change), !verified && h("small", {}, " not re-run on its own"), " ", inResponse]],
    patch ? ["Patch", diff(patch)] : ["Suggestion", code(suggestion)],
    ["No patch", whyNoPatch],
    ["Replay", replay && command(replay)],
  ];
}

/** What the client raises, on which response, and why that is legal. @param {object} finding */
export function bugFacts({ exception, reason, response_text: response }) {
  return [
    ["Raises", code(exception)],
    ["Because", reason],
    ["Response", response && h("div.diff", {}, response.split(/\r?\n/).map((line) => h("div", {}, line || " ")))],
  ];
}

/** @param {string} text A unified diff. */
function diff(text) {
  const lines = text.replaceAll("\t", "    ").split(/\r?\n/).filter((line) => line && !line.startsWith("--- "));
  const selector = (line) => (/^(\+\+\+ |@@)/.test(line) ? "div.faint" : line.startsWith("+") ? "div.added" : "div");
  return h("div.diff", {}, lines.map((line) => h(selector(line), {}, line.replace(/^\+\+\+ b\//, ""))));
}

/** @param {object} finding */
export const findingLink = (finding, ...children) => link({ section: "findings", finding: finding.number }, ...children);
