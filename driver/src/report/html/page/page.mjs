// Puts the page together, and keeps it in step with its address.
import { currentAddress, hashOf, withSearch } from "./address.mjs";
import { isMutantId, mutantRow, recordingRow, searchCatalog, testRow } from "./catalog.mjs";
import { causeRow } from "./cause.mjs";
import { fileRow } from "./code.mjs";
import { CLASSES, FIELD_MEANINGS, USE_STATES, find, h, number, unpack } from "./elements.mjs";
import { endpointOf, endpointRow } from "./endpoint.mjs";
import { findingRow } from "./finding.mjs";
import { press, switchTheme } from "./keys.mjs";
import { goTo, sectionList } from "./list.mjs";
import { hasAll, matchesOf, searchText, searchedFields, wordsOf } from "./search.mjs";
import { summaryCards } from "./summary.mjs";
import { survivorRow } from "./survivor.mjs";

const report = prepared(await unpack("index"));
const lists = {
  causes: sectionList("causes", 10, (cause) => causeRow(report, cause)),
  source: sectionList("source", 10, (file) => fileRow(report, file)),
  findings: sectionList("findings", report.summary.leading, findingRow),
  survivors: sectionList("survivors", report.summary.leading, survivorRow),
  endpoints: sectionList("endpoints", 40, (endpoint) => endpointRow(report, endpoint)),
  tests: sectionList("tests", 10, (test) => testRow(report, test)),
  recordings: sectionList("recordings", 10, (recording) => recordingRow(report, recording)),
  mutants: sectionList("mutants", 10, mutantRow),
};
/** The search and the filters that the lists show, as a hash. */
let drawnSearch = null;
/** The rows that were opened only because a search left nothing else in their list. */
const openedBySearch = new Set();

/** Numbers what the index lists, ranks it, and gives it the text that a search looks through. */
function prepared(index) {
  const { summary, causes, findings, files } = index;
  const endpoints = index.endpoints.map(endpointOf);
  findings.forEach((finding, position) => {
    const { kind, test, field, file, line, request, path, message, id, at } = finding;
    Object.assign(finding, { number: position, text: searchText([kind, test, field, `${file}:${line}`, request, path, message, id, at?.mutant]) });
    if (at) endpoints[at.endpoint].fields[at.field].findings.push(finding);
  });
  causes.forEach((cause, position) => {
    Object.assign(cause, { number: position + 1, text: searchText([cause.kind, cause.message, ...cause.lines.map((line) => `${line.file} ${line.text}`)]) });
    for (const finding of cause.findings) findings[finding].cause = cause.number;
  });
  files.forEach((file, position) => Object.assign(file, { number: position, text: searchText([file.path, ...file.keys]) }));
  const survivors = summary.source?.survivors ?? [];
  for (const one of survivors) one.text = searchText([one.id, `${one.file}:${one.line}`, one.change, one.code]);

  const mostFirst = (...states) => (a, b) => states.map((state) => (b.counts[state] ?? 0) - (a.counts[state] ?? 0)).find(Boolean) ?? 0;
  const totals = Object.fromEntries(CLASSES.map((name) => [name, endpoints.reduce((sum, it) => sum + it.counts[name], 0)]));
  return {
    ...index,
    endpoints,
    survivors,
    totals,
    files: files.sort(mostFirst("unchecked", "never-present", "weak")),
    rankedEndpoints: endpoints.toSorted(mostFirst("shape-only", "ignored", "undecided")),
    classes: CLASSES.filter((name) => name !== "undecided" || totals[name]),
    useStates: USE_STATES.filter((state) => summary.uses[state]),
  };
}

/** @param {string | undefined} names @returns {Set<string>} */
const setOf = (names) => new Set(names?.split(",").filter(Boolean));

/** @param {string} section @param {"kinds" | "classes"} parameter @param {[string, string][]} choices Each name with its meaning. */
function addFilters(section, parameter, choices) {
  const filter = ([name, title]) => {
    const click = () => {
      const chosen = setOf(currentAddress()[parameter]);
      if (!chosen.delete(name)) chosen.add(name);
      history.pushState(null, "", hashOf({ ...currentAddress(), [parameter]: [...chosen] }));
      drawLists();
    };
    return h("button.mark", { type: "button", "data-tone": name, title, click }, `${name} `, h("small"));
  };
  find(`#${section} .filters`).append(...choices.map(filter));
}

/** Each filter shows how many of the things that the search leaves it would list. */
function updateFilters(section, chosen, count) {
  for (const filter of find(`#${section} .filters`).children) {
    filter.ariaPressed = chosen.has(filter.dataset.tone);
    filter.lastChild.textContent = number(count(filter.dataset.tone));
  }
}

/** A list that the search leaves empty is hidden, unless its own filters may be the reason. */
function showList(name, items, total, { isSearch, isFiltered = false, isAlwaysShown = false }) {
  const list = lists[name];
  list.update(items, total, report.summary.partial ? "None so far." : "None.");
  list.section.hidden = !items.length && !isFiltered && (isSearch || !isAlwaysShown);
  if (isSearch && items.length === 1 && !list.rowOf(items[0]).open) {
    openedBySearch.add(list.rowOf(items[0]));
    list.open(items[0]);
  }
}

async function drawLists() {
  const address = currentAddress();
  const search = hashOf(withSearch({ section: "" }));
  if (search === drawnSearch) return;
  drawnSearch = search;
  const [words, kinds, classes] = [wordsOf(address.q ?? ""), setOf(address.kinds), setOf(address.classes)];
  const [isSearch, searched] = [words.length > 0, (items) => items.filter((item) => hasAll(item.text, words))];
  for (const row of openedBySearch) row.open = false;
  openedBySearch.clear();
  for (const anchor of document.querySelectorAll("nav a")) anchor.setAttribute("href", hashOf(withSearch({ section: anchor.hash.match(/\w+/)[0] })));
  find("#summary").hidden = isSearch;

  const findings = searched(report.findings);
  const causes = new Set([...searched(report.causes), ...findings.map((finding) => report.causes[finding.cause - 1])]);
  showList("causes", report.causes.filter((cause) => causes.has(cause)), report.causes.length, { isSearch, isAlwaysShown: true });
  showList("source", searched(report.files), report.files.length, { isSearch });
  updateFilters("findings", kinds, (kind) => findings.filter((finding) => finding.kind === kind).length);
  const ofKinds = findings.filter((finding) => !kinds.size || kinds.has(finding.kind));
  showList("findings", ofKinds, report.findings.length, { isSearch, isFiltered: kinds.size > 0 });
  showList("survivors", searched(report.survivors), report.survivors.length, { isSearch });
  drawEndpoints(words, classes);

  find("#nothing").hidden = true;
  const found = await searchCatalog(report, words);
  if (search !== drawnSearch) return;
  for (const [name, items] of Object.entries(found)) showList(name, items, items.length, { isSearch });
  const unlisted = isMutantId(words) && !report.summary.whole ? " This page leaves out some mutants; `httpmut-drive report --format jsonl` has all." : "";
  Object.assign(find("#nothing"), { hidden: Object.values(lists).some((list) => !list.section.hidden), textContent: `Nothing matches.${unlisted}` });
}

function drawEndpoints(words, classes) {
  const counts = Object.fromEntries(CLASSES.map((name) => [name, 0]));
  for (const endpoint of report.endpoints) {
    const fields = searchedFields(endpoint, words);
    for (const { state } of fields ?? endpoint.fields) counts[state]++;
    endpoint.matches = matchesOf(endpoint, fields, classes, words);
  }
  updateFilters("endpoints", classes, (name) => counts[name]);
  const left = report.rankedEndpoints.filter((endpoint) => endpoint.matches?.fields.size !== 0);
  showList("endpoints", left, report.endpoints.length, { isSearch: words.length > 0, isFiltered: classes.size > 0 });
  for (const endpoint of left) lists.endpoints.rows.get(endpoint)?.refresh();
}

/** Opens what the address names, and goes there. */
async function followAddress() {
  const address = currentAddress();
  find("#search").value = address.q ?? "";
  await drawLists();
  const { section, cause, file, line, finding, mutant, endpoint } = address;
  const item = {
    causes: report.causes[cause - 1],
    source: report.files.find((one) => one.path === file),
    findings: report.findings[finding],
    survivors: report.survivors.find((one) => one.id === mutant),
    endpoints: report.endpoints[endpoint],
    tests: report.catalog?.tests.find((test) => test.name === address.q),
  }[section];
  const row = Object.hasOwn(lists, section) && (await lists[section].open(item));
  const marked = row?.marked?.get(Number(line));
  openedBySearch.delete(row);
  if (marked) marked.show().then(() => goTo(marked));
  else if (row?.select) row.select(address);
  else if (row) goTo(row);
  else if (!Object.hasOwn(lists, section)) scrollTo(0, 0);
  else lists[section].goToHeading();
}

/** All the keystrokes of one search make one step in the history. @param {string} q */
function searchFor(q) {
  history[history.state?.isTyped && q ? "replaceState" : "pushState"]({ isTyped: Boolean(q) }, "", hashOf({ ...withSearch({ section: "" }), q }));
  return drawLists();
}

async function clearSearch() {
  if (!find("#search").value) return;
  find("#search").value = "";
  // What the search has opened is what the user was looking at.
  openedBySearch.clear();
  await searchFor("");
  document.activeElement.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", anchor.hash);
  followAddress();
});
document.addEventListener("focusin", ({ target }) => openedBySearch.delete(target.closest(".list > details")));
document.addEventListener("keydown", (event) => press(event, clearSearch));
addEventListener("popstate", followAddress);
find("#search").addEventListener("input", ({ target }) => searchFor(target.value).then(() => scrollTo(0, 0)));
find("#theme").addEventListener("click", switchTheme);
history.scrollRestoration = "manual";

find("#summary").append(...summaryCards(report));
find("nav [href='#source']").hidden = !report.files.length;
addFilters("findings", "kinds", report.summary.kinds.filter(([kind]) => report.findings.some((finding) => finding.kind === kind)));
addFilters("endpoints", "classes", CLASSES.filter((name) => report.totals[name]).map((name) => [name, FIELD_MEANINGS[name]]));
await drawLists();
await lists.causes.open(report.causes[0]);
find("#plain").remove();
find("#page").hidden = false;
await followAddress();
