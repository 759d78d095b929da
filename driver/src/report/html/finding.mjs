// The rows of causes and of findings.
import { h, link, tag } from "./elements.mjs";

/** @param {{ kind: string, message: string, lines: [string, string][] }} cause @param {number} rank */
export function causeRow({ kind, message, lines }, rank) {
  const rows = lines.flatMap(([place, text]) => [h("dt", {}, h("code", {}, place)), h("dd", {}, h("code", {}, text))]);
  return h("details.cause", { open: rank === 1 ? "" : null },
    h("summary", {}, h("b", {}, `${rank}.`), tag(kind), h("p", {}, message)),
    h("dl.facts", {}, rows),
  );
}

/** @param {object} report @param {object} finding @param {boolean} open */
export function findingRow(report, finding, open) {
  const { kind, test, field, file, line, message, request, change, suggestion, replay, verified, at } = finding;
  const code = (text) => text && h("code", {}, text);
  const inResponse = at && link(() => report.show(at[0], at[2], at[1]), "Show in the response");
  const facts = [
    ["Request", code(request)],
    ["Change", change && [code(change), !verified && h("small", {}, " not re-run on its own")]],
    [finding.is_about_code ? "Source" : "Recording", [code(`${file}:${line} `), inResponse]],
    ["Suggestion", code(suggestion)],
    ["Replay", replay && command(replay)],
  ];
  const rows = facts.filter(([, fact]) => fact).flatMap(([label, fact]) => [h("dt", {}, label), h("dd", {}, fact)]);
  return h("details.finding", { open: open ? "" : null },
    h("summary", {}, tag(kind), code((!finding.is_about_code && test) || field || file), h("p.faint", {}, message)),
    h("dl.facts", {}, rows),
  );
}

/** @param {string} text */
function command(text) {
  const shown = h("code", {}, text);
  // Where the clipboard is out of reach, the selection is ready for the user's own keys.
  const copy = link(async () => {
    getSelection().selectAllChildren(shown);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    copy.textContent = copied ? "Copied" : "Selected";
  }, "Copy");
  return h("div.command", {}, shown, copy);
}
