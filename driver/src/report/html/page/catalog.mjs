// The tests, recordings and mutants, which only a search lists.
import { responseLink, testLink } from "./address.mjs";
import { pathOf } from "./branches.mjs";
import { code, counted, disclosure, facts, h, shortList, tag, unpack } from "./elements.mjs";
import { findingLink } from "./finding.mjs";
import { mutantBlock } from "./panel.mjs";
import { hasAll } from "./search.mjs";

const MUTANT_ID = /^[0-9a-f]{12,16}$/;
let unpackedCatalog;

/** @param {string[]} words */
export const isMutantId = (words) => words.length === 1 && MUTANT_ID.test(words[0]);

/** @param {object} report @param {string[]} words
 * @returns {Promise<{tests: object[], recordings: object[], mutants: object[]}>} */
export async function searchCatalog(report, words) {
  if (!words.length) return { tests: [], recordings: [], mutants: [] };
  report.catalog = await (unpackedCatalog ??= unpack("catalog"));
  const { tests, recordings } = report.catalog;
  return {
    tests: tests.filter((test) => hasAll(test.name.toLowerCase(), words)).sort((a, b) => a.name.length - b.name.length),
    recordings: recordings.filter((recording) => hasAll(recording.file.toLowerCase(), words)),
    mutants: isMutantId(words) ? await mutantsWith(report, words[0]) : [],
  };
}

/** The endpoints are unpacked one after another, since an index of all ids would double the page. */
async function mutantsWith(report, id) {
  const ofSource = report.catalog.source_mutants.filter((mutant) => mutant.id.startsWith(id));
  if (ofSource.length) return ofSource;
  for (const endpoint of report.endpoints) {
    const detail = await unpack(`endpoint-${endpoint.number}`);
    for (const [field, mutants] of detail.mutants.entries()) {
      const mutant = mutants.find((one) => one.id.startsWith(id));
      if (mutant) return [{ ...mutant, endpoint, detail, field: endpoint.fields[field] }];
    }
  }
  return [];
}

const findingsList = (findings) => shortList(findings, 5, (finding) => [tag(finding.kind), " ", findingLink(finding, finding.message)]);

const responsesList = (report, responses) => shortList(responses, 5, ([endpoint, response]) => responseLink({ endpoint, response }, code(report.endpoints[endpoint].name)));

/** @param {object} report @param {object} test */
export function testRow(report, { name, kills, fields, recordings }) {
  const findings = report.findings.filter((finding) => finding.test === name);
  const drawField = ([endpoint, field]) => {
    const { name: request, fields: all } = report.endpoints[endpoint];
    return responseLink({ endpoint, field }, code(`${request} ${all[field].path}`));
  };
  const contents = () => facts([
    ["Findings", findingsList(findings)],
    ["Catches changes in", shortList(fields, 5, drawField) ?? "no field"],
    ["Responses", responsesList(report, recordings.flatMap((position) => report.catalog.recordings[position].responses))],
  ]);
  const size = h("small", {}, ` ${counted(kills, "kill")}, ${counted(findings.length, "finding")}`);
  return disclosure("details.test", [h("span", {}, code(name), size)], contents);
}

/** @param {object} report @param {object} recording */
export function recordingRow(report, recording) {
  const position = report.catalog.recordings.indexOf(recording);
  const contents = () => facts([
    ["Responses", responsesList(report, recording.responses)],
    ["Read by", shortList(report.catalog.tests.filter((test) => test.recordings.includes(position)), 5, (test) => testLink(test.name)) ?? "no test"],
    ["Findings", findingsList(report.findings.filter((finding) => finding.file === recording.file))],
  ]);
  return disclosure("details.recording", [h("span", {}, code(recording.file), h("small", {}, ` ${counted(recording.responses.length, "response")}`))], contents);
}

/** @param {object} mutant Of a recording if it has an `endpoint`, and otherwise of a source file. */
export function mutantRow(mutant) {
  const { id, status, endpoint, field, detail, response, indices, place, before, after, tests } = mutant;
  const contents = () => facts(endpoint
    ? [
      ["Change", mutantBlock(mutant, field, detail, false)],
      ["Field", responseLink({ endpoint: endpoint.number, response, field: field.number, indices, mutant: id }, code(`${endpoint.name} ${pathOf(field, indices)}`))],
    ]
    : [["Change", code(`${before} → ${after}`)], ["Source", code(place)], ["Caught by", shortList(tests, 5, testLink)]]);
  return disclosure("details.found", [h("span", {}, code(id), " ", tag(status))], contents);
}
