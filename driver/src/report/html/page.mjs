// Puts the page together, and ties the search, the filters and the keys to it.
import { CLASSES, MEANINGS, bar, counted, h, number, paged, unpack } from "./elements.mjs";
import { endpointOf, endpointRow } from "./endpoint.mjs";
import { causeRow, findingRow } from "./finding.mjs";
import { mentions, sourceCard, survivorRow } from "./source.mjs";

const CAUSES_AT_FIRST = 10;
const ENDPOINTS_AT_FIRST = 40;

const find = (selector) => document.querySelector(selector);
const search = find("#search");
const chosen = { kinds: new Set(), classes: new Set() };
const index = await unpack("index");
const report = { ...index, endpoints: index.endpoints.map(endpointOf), show };
const ranked = report.endpoints.toSorted((a, b) => b.counts["shape-only"] - a.counts["shape-only"] || b.counts.ignored - a.counts.ignored);
const totals = Object.fromEntries(CLASSES.map((name) => [name, ranked.reduce((sum, it) => sum + it.counts[name], 0)]));
/** The rows that are drawn, by endpoint. */
const drawnRows = new Map();

function drawSummary({ checked, percent, quick, source, score, caught, decided, reasons, counts, probes, partial, why, scope, remarks }) {
  const statuses = Object.entries(counts).filter(([, count]) => count);
  const mutants = statuses.reduce((sum, [, count]) => sum + count, 0);
  const legend = (name) => [h("span.mark", { "data-tone": name }, name), h("b", {}, number(totals[name])), h("span.faint", {}, MEANINGS[name])];
  const caughtOf = `the tests caught ${number(caught)} of ${counted(decided, partial ? "decided fault" : "fault")}`;
  // The score of a partial run says little, so the large number is how much was decided.
  const [figure, lead] = partial
    ? [h("strong", { title: "Decided" }, `${partial.percent}%`, h("small", {}, "decided")), `The run is partial: ${partial.shortfall}`]
    : [h("strong", { title: "Score" }, score === null ? "–" : score.toFixed(1)), decided ? caughtOf.replace("the", "The") : "No fault was decided"];
  const share = percent === null ? "–" : `${Math.floor(percent)}%`;
  const checkedCard = checked && h("div.card.checked", {}, h("strong", { title: "Checked" }, share), h("p", {}, h("b", {}, checked)));
  const cards = [
    !partial && checkedCard,
    (partial || !quick) && h(partial ? "div.card.score.partial" : "div.card.score", {},
      figure,
      h("div", {},
        h("p", {}, h("b", {}, lead)),
        why && h("p", {}, why),
        partial && score !== null && h("p", {}, `Score so far ${score.toFixed(1)}: ${caughtOf}`),
        scope && h("p", {}, `The run covers only ${scope}`),
        reasons && h("p", {}, `Caught by: ${reasons}`),
        mutants > 0 && h("p.faint", {}, `${counted(mutants, "mutant")} in ${counted(probes, "probe")}: ${statuses.map(([name, count]) => `${number(count)} ${name}`).join(", ")}`),
      ),
    ),
    partial && checkedCard,
    source && sourceCard(source, partial),
    h("div.card", {}, h("b", {}, partial || quick ? "Fields decided so far" : "Fields"), bar(totals), h("div.legend", {}, CLASSES.flatMap(legend))),
    ...remarks.map((remark) => h("p.card.remark", {}, remark)),
  ];
  find("#summary").append(...cards.filter(Boolean));
}

/** @param {string} section @param {Set<string>} set
 * @param {[string, string, number][]} choices Each one's name, meaning and count. */
function drawFilters(section, set, choices) {
  const button = ([name, title, count]) => {
    const click = ({ currentTarget }) => {
      currentTarget.ariaPressed = !set.delete(name) && !!set.add(name);
      drawLists();
    };
    return h("button.mark", { type: "button", "data-tone": name, "aria-pressed": false, title, click }, name, h("small", {}, ` ${number(count)}`));
  };
  find(`${section} .filters`).append(...choices.filter((choice) => choice[2]).map(button));
}

function drawList(section, items, total, step, draw) {
  const list = find(`${section} .list`);
  list.replaceChildren(...(items.length ? [] : [h("p.faint", {}, total ? "Nothing matches." : report.summary.partial ? "None so far." : "None.")]));
  paged(list, items, step, draw);
  find(`${section} h2 small`).textContent = items.length === total ? number(total) : `${number(items.length)} of ${number(total)}`;
}

/** The fields that the words and the chosen classes leave, or null if that is all of them. */
function matching(endpoint, words) {
  const rest = words.filter((word) => !endpoint.name.toLowerCase().includes(word));
  if (!rest.length && !chosen.classes.size) return null;
  const isChosen = (field) => !chosen.classes.size || chosen.classes.has(field.state);
  return new Set(endpoint.fields.filter((field) => isChosen(field) && rest.every((word) => field.path.toLowerCase().includes(word))));
}

function drawLists() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const causes = report.causes.filter((cause) => words.every((word) => JSON.stringify(cause).toLowerCase().includes(word)));
  drawList("#causes", causes, report.causes.length, CAUSES_AT_FIRST, (cause) => causeRow(cause, report.causes.indexOf(cause) + 1));

  const isChosen = (finding) => !chosen.kinds.size || chosen.kinds.has(finding.kind);
  const findings = report.findings.filter((it) => isChosen(it) && words.every((word) => it.text.includes(word)));
  drawList("#findings", findings, report.findings.length, report.summary.leading, (it) => findingRow(report, it, it === findings[0]));

  const survivors = report.summary.source?.survivors;
  find("#source").hidden = !survivors;
  if (survivors) drawList("#source", survivors.filter((it) => mentions(it, words)), survivors.length, report.summary.leading, survivorRow);

  const endpoints = ranked.map((endpoint) => [endpoint, matching(endpoint, words)]).filter(([, matches]) => matches?.size !== 0);
  drawnRows.clear();
  drawList("#endpoints", endpoints, ranked.length, ENDPOINTS_AT_FIRST, ([endpoint, matches]) => {
    const row = endpointRow(report, endpoint, matches);
    row.open = endpoints.length === 1;
    drawnRows.set(endpoint.number, row);
    return row;
  });
}

/** Opens a response, at one of its fields if that is given. The filters could hide it, so they go.
 * @param {number} endpoint @param {number} response @param {number} [field] */
function show(endpoint, response, field) {
  if (search.value || chosen.classes.size) {
    search.value = "";
    chosen.classes.clear();
    for (const button of find("#endpoints .filters").children) button.ariaPressed = false;
    drawLists();
  }
  while (!drawnRows.has(endpoint)) find("#endpoints .list > .more").click();
  return drawnRows.get(endpoint).show(response, field);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

/** @param {1 | -1} step */
function focusRow(step) {
  const rows = [...document.querySelectorAll(".list > details > summary, .list > .more")];
  const current = document.activeElement.closest(".list > details")?.firstChild ?? document.activeElement;
  rows[Math.max(0, rows.indexOf(current) + step)]?.focus();
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const clear = () => {
    if (search.value) Object.assign(search, { value: "" }).dispatchEvent(new Event("input"));
    search.blur();
  };
  const typing = { Escape: clear, Enter: () => focusRow(1), ArrowDown: () => focusRow(1) };
  const browsing = { Escape: clear, "/": () => search.focus(), j: () => focusRow(1), k: () => focusRow(-1), t: switchTheme };
  const action = event.target.matches("select") ? null : (event.target === search ? typing : browsing)[event.key];
  if (action) event.preventDefault();
  action?.();
}

for (const finding of report.findings) {
  const { kind, test, field, file, request, path, message, id, at } = finding;
  finding.text = [kind, test, field, file, request, path, message, id].join("\n").toLowerCase();
  if (at) report.endpoints[at[0]].fields[at[1]].findings.push(finding);
}
drawSummary(report.summary);
drawFilters("#findings", chosen.kinds, report.summary.kinds.map(([kind, meaning]) => [kind, meaning, report.findings.filter((it) => it.kind === kind).length]));
drawFilters("#endpoints", chosen.classes, CLASSES.map((name) => [name, MEANINGS[name], totals[name]]));
drawLists();
search.addEventListener("input", drawLists);
find("#theme").addEventListener("click", switchTheme);
document.addEventListener("keydown", press);
find("#plain").remove();
find("#page").hidden = false;
