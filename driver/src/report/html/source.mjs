// The score of the source mutants, and their survivors.
import { counted, h, number } from "./elements.mjs";

export function sourceCard({ score, caught, decided }, partial) {
  const verdict = decided ? `The tests caught ${number(caught)} of ${counted(decided, "change")} to the code` : "No change to the code was decided";
  if (partial) return h("div.card", {}, h("p", {}, decided ? `Source score so far ${score.toFixed(1)}. ${verdict}` : verdict));
  return h("div.card.score", {}, h("strong", { title: "Source score" }, score === null ? "–" : score.toFixed(1)), h("div", {}, h("p", {}, h("b", {}, verdict))));
}

/** @param {string[]} words In lower case. */
export function mentions({ id, file, line, change, code }, words) {
  const text = `${id}\n${file}:${line}\n${change}\n${code}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

export function survivorRow({ id, file, line, column, change, code, missed_by: tests }) {
  return h("details", {},
    h("summary", {}, h("b", {}, `${file}:${line}:${column}`), h("code", {}, change)),
    h("div.card", {},
      h("p", {}, h("code", {}, code)),
      tests?.length > 0 && h("p", {}, `Missed by ${tests.join(", ")}`),
      h("p.faint", {}, `Mutant ${id}`),
    ),
  );
}
