// The cards at the top: the client's bugs, the headline, an API's routes, the scores, and the run's remarks.
import { link } from "./address.mjs";
import { CLASSES, FIELD_MEANINGS, USE_MEANINGS, USE_STATES, bar, counted, h, number } from "./elements.mjs";

const MOST_BUGS = 5;

/** @param {{ summary: object, causes: object[], totals: Record<string, number> }} report `totals` says how many fields have each class. */
export function summaryCards({ summary, causes, totals: fields }) {
  const { partial, quick, checked, source, remarks } = summary;
  const cards = [
    // The shares of a partial run say little, so its first number is how much was decided.
    partial && partialCard(summary),
    summary.bugs && bugsCard(summary.bugs, causes.filter((cause) => cause.about === "client")),
    checked && checkedCard(summary),
    summary.routes.length > 0 && routesCard(summary.routes),
    !partial && !quick && scoreCard(summary),
    source && sourceCard(source, partial),
    CLASSES.some((name) => fields[name]) && (partial || !quick || !checked) && h("div.card", {}, h("b", {}, "Fields in the responses"), shares(CLASSES, fields, FIELD_MEANINGS)),
    ...remarks.map((remark) => h("p.card.remark", {}, remark)),
  ];
  return cards.filter(Boolean);
}

function shares(states, counts, meanings) {
  const line = (state) => [h("span.mark", { "data-tone": state }, state), h("b", {}, number(counts[state])), h("span.faint", {}, meanings[state])];
  return [bar(states, counts), h("div.legend", {}, states.filter((state) => counts[state]).map(line))];
}

function figureCard(selector, title, figure, ...contents) {
  return h(`div.card.figure.${selector}`, {}, h("strong", { title }, figure), h("div", {}, contents));
}

const leadOf = (sentence) => h("p", {}, h("b", {}, sentence));

function bugsCard(sentence, bugs) {
  const item = ({ number: cause, message }) => h("p", {}, link({ section: "causes", cause }, message));
  return figureCard("bugs", "Bugs in the client", number(bugs.length), leadOf(sentence), bugs.slice(0, MOST_BUGS).map(item));
}

function checkedCard({ checked, percent, uses }) {
  const share = percent === null ? "–" : `${Math.floor(percent)}%`;
  return figureCard("checked", "Checked", share, leadOf(checked), shares(USE_STATES, uses, USE_MEANINGS));
}

/** @param {string[][]} rows one for each route and status of an API */
function routesCard(rows) {
  const row = (cell, texts) => h("tr", {}, texts.map((text) => h(cell, {}, text)));
  const head = row("th", ["Route", "Tests", "Status", "Fields", "Not checked"]);
  return h("div.card.routes", { tabindex: 0, role: "region", "aria-label": "Routes" }, h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map((texts) => row("td", texts)))));
}

function partialCard(summary) {
  const { partial, score, caught, decided } = summary;
  const soFar = score !== null && `Score so far ${score.toFixed(1)}: the tests caught ${number(caught)} of ${counted(decided, "decided fault")}`;
  const figure = [`${partial.percent}%`, h("small", {}, "decided")];
  return figureCard("score.partial", "Decided", figure, leadOf(`The run is partial: ${partial.shortfall}`), soFar && h("p", {}, soFar), aboutTheRun(summary));
}

function scoreCard(summary) {
  const { score, caught, decided } = summary;
  const sentence = decided ? `The tests caught ${number(caught)} of ${counted(decided, "fault")}` : "No fault was decided";
  return figureCard("score", "Score", [score?.toFixed(1) ?? "–", h("small", {}, "score")], leadOf(sentence), aboutTheRun(summary));
}

function aboutTheRun({ why, scope, reasons, counts, probes }) {
  const statuses = Object.entries(counts).filter(([, count]) => count);
  const mutants = statuses.reduce((sum, [, count]) => sum + count, 0);
  const each = statuses.map(([name, count]) => `${number(count)} ${name}`).join(", ");
  return [
    why && h("p", {}, why),
    scope && h("p", {}, `The run covers only ${scope}`),
    reasons && h("p", {}, `Caught by: ${reasons}`),
    mutants > 0 && h("p.faint", {}, `${counted(mutants, "mutant")} in ${counted(probes, "probe")}: ${each}`),
  ];
}

function sourceCard({ score, caught, decided }, partial) {
  const verdict = decided ? `The tests caught ${number(caught)} of ${counted(decided, "change")} to the code` : "No change to the code was decided";
  if (partial) return h("p.card", {}, decided ? `Source score so far ${score.toFixed(1)}. ${verdict}` : verdict);
  return figureCard("score", "Source score", [score?.toFixed(1) ?? "–", h("small", {}, "source score")], leadOf(verdict));
}
