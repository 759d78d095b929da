// What is known of one field: its class, findings, links, tests and mutants.
import { MEANINGS, h, link, number, paged, tag } from "./elements.mjs";

const ORDER = ["killed", "timeout", "error", "survived", "pending", "covered", "unreached", "unviable"];

/** @param {object} report @param {object} detail Of the field's endpoint.
 * @param {object} field @param {object[]} feeds The links that start at the chosen value. */
export function panel(report, detail, field, feeds) {
  const mutants = detail.mutants[field.number].toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));
  const tests = [...new Set(mutants.flatMap((mutant) => mutant.tests ?? []))];
  const findings = field.findings.map((it) => h("li", {}, tag(it.kind), " ", it.test ? h("code", {}, it.test) : it.message));
  return h("div", {},
    h("h3", {}, h("code", {}, field.path), tag(field.state)),
    h("p.faint", {}, MEANINGS[field.state]),
    part("Findings", findings, (item) => item),
    part("Carried by later requests", feeds, (feed) => fed(report, feed)),
    part("Tests that caught a change", tests, (test) => h("li", {}, h("code", {}, test))),
    part(report.summary.whole ? "Mutants" : "Mutants, one for each fault", mutants, (it) => mutant(it, detail)),
  );
}

/** @template T @param {string} title @param {T[]} items @param {(item: T) => HTMLElement} draw */
function part(title, items, draw) {
  if (!items.length) return null;
  const list = h("ul");
  paged(list, items, 40, draw);
  return [h("h4", {}, title, h("small", {}, ` ${number(items.length)}`)), list];
}

/** @param {object} report @param {{at: number[], usage: string}} feed */
function fed(report, { at: [endpoint, response], usage }) {
  const name = h("code", {}, report.endpoints[endpoint].name);
  return h("li", {}, link(() => report.show(endpoint, response), name), h("small", {}, ` in its ${usage}`));
}

/** @param {object} mutant @param {object} detail */
function mutant({ id, operator, status, before, after, pooled, reason, tests, response, line }, detail) {
  const notes = [pooled && "in a pool", reason, tests?.join(", "), `${detail.responses[response].file}:${line}`, id];
  return h("li.mutant", {},
    tag(status),
    h("code.faint", {}, operator),
    h("code", {}, h("span.faint", {}, `${before} → `), after ?? h("i", {}, "removed")),
    h("small", {}, notes.filter(Boolean).join(" · ")),
  );
}
