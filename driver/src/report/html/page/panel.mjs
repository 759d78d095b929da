// What is known of one field: its class, findings, links, tests and mutants.
import { responseLink, testLink } from "./address.mjs";
import { pathOf, toneOf } from "./branches.mjs";
import { CLASSES, FIELD_MEANINGS, code, h, number, shortList, tag } from "./elements.mjs";
import { findingLink } from "./finding.mjs";

const STATUS_ORDER = ["killed", "timeout", "error", "survived", "pending", "covered", "unreached", "unviable"];

/** @param {object} report @param {object} detail Of the field's endpoint.
 * @param {{field: object, indices: number[], mutant?: string}} selected `mutant` is the id of the one to show first.
 * @param {object[]} feeds The links that start at the selected value. */
export function panel(report, detail, { field, indices, mutant: wanted }, feeds) {
  const rank = (mutant) => (mutant.id === wanted ? -1 : STATUS_ORDER.indexOf(mutant.status));
  const mutants = detail.mutants[field.number].toSorted((a, b) => rank(a) - rank(b));
  const tests = [...new Set(mutants.flatMap((mutant) => mutant.tests ?? []))];
  const inside = CLASSES.filter((name) => field.counts[name]).map((name) => `${number(field.counts[name])} ${name}`);
  const drawFinding = (finding) => [tag(finding.kind), " ", findingLink(finding, (!finding.is_about_code && code(finding.test)) || finding.message)];
  const drawFeed = ({ at: [endpoint, response], usage }) => [responseLink({ endpoint, response }, code(report.endpoints[endpoint].name)), h("small", {}, ` in its ${usage}`)];
  return h("div", {},
    h("h3", {}, code(pathOf(field, indices)), toneOf(field) === field.state && tag(field.state)),
    h("p.faint", {}, FIELD_MEANINGS[toneOf(field)], inside.length > 0 && `. Its fields: ${inside.join(", ")}`),
    panelPart("Findings", field.findings, 5, drawFinding),
    panelPart("Carried by later requests", feeds, 5, drawFeed),
    panelPart("Tests that caught a change", tests, 3, testLink),
    panelPart(report.summary.whole ? "Mutants" : "Mutants, at least one for each fault", mutants, 40, (one) => mutantBlock(one, field, detail, one.id === wanted)),
  );
}

function panelPart(title, items, step, draw) {
  return items.length > 0 && [h("h4", {}, title, h("small", {}, ` ${number(items.length)}`)), shortList(items, step, draw)];
}

/** @param {object} mutant @param {object} field @param {object} detail @param {boolean} isWanted */
export function mutantBlock({ id, operator, words, status, before, after, pooled, reason, tests, response, indices, line, column }, field, detail, isWanted) {
  const missing = field.findings.filter((finding) => finding.id === id && finding.test).map((finding) => finding.test);
  const notes = [
    pooled && "in a pool",
    reason,
    tests && `caught by ${tests.join(", ")}`,
    missing.length > 0 && `missed by ${[...new Set(missing)].join(", ")}`,
    indices.length > 1 && pathOf(field, indices),
    `${detail.responses[response].file}:${line}:${column}`,
    id,
  ];
  return h(isWanted ? "div.mutant.wanted" : "div.mutant", {},
    // A finding's mutant needs no verdict of the whole suite, since one test is known to miss it.
    tag(["covered", "pending"].includes(status) && missing.length ? "missed" : status),
    h("span", {}, words, h("small", {}, ` (${operator})`)),
    h("code", {}, h("span.faint", {}, `${before} → `), after ?? h("i", {}, "removed")),
    h("small", {}, notes.filter(Boolean).join(" · ")),
  );
}
