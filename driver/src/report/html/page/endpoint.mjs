// An endpoint: its row in the list and, once opened, a tree beside the panel of the selected field.
import { remember, responseLink } from "./address.mjs";
import { fieldBranches, hasValue, lineage, valueBranches } from "./branches.mjs";
import { CLASSES, bar, code, counted, countsOf, disclosure, h, number, unpack } from "./elements.mjs";
import { panel } from "./panel.mjs";
import { tree } from "./tree.mjs";

/** The number that stands for all of an endpoint's responses. */
const ALL_RESPONSES = -1;

/** Gives each field its path and children, and counts the classes in each and in the endpoint.
 * @param {{name: string, responses: number, fields: any[][]}} listed @param {number} position */
export function endpointOf({ name, responses, fields: rows }, position) {
  const none = () => ({ pinned: 0, "shape-only": 0, ignored: 0, undecided: 0 });
  const endpoint = { number: position, name, responses, fields: [], children: [], counts: none(), matches: null };
  for (const [above, part, key, state] of rows) {
    const parent = endpoint.fields[above];
    const pointer = parent ? `${parent.pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}` : "";
    const label = parent || part === "header" ? key : part;
    const field = { number: endpoint.fields.length, parent, part, label, pointer, path: pointer || label, state };
    endpoint.fields.push(Object.assign(field, { children: [], counts: none(), findings: [] }));
    (parent ?? endpoint).children.push(field);
    if (!CLASSES.includes(state)) continue;
    for (let holder = parent; holder; holder = holder.parent) holder.counts[state]++;
    endpoint.counts[state]++;
  }
  return endpoint;
}

/** The row's `refresh` follows `endpoint.matches`, and its `select` shows the value at an address.
 * @param {object} report @param {object} endpoint */
export function endpointRow(report, endpoint) {
  const size = h("small");
  let browser;
  const contents = async () => (browser = responseBrowser(report, endpoint, await unpack(`endpoint-${endpoint.number}`))).element;
  const row = disclosure("details.endpoint", [code(endpoint.name), size, countsOf(report.classes, endpoint.counts), bar(CLASSES, endpoint.counts)], contents);
  row.addEventListener("click", ({ target }) => target.closest("a, summary") && remember(browser?.address() ?? { section: "endpoints", endpoint: endpoint.number }));
  row.refresh = () => {
    size.textContent = endpoint.matches ? `${number(endpoint.matches.fields.size)} matching` : counted(endpoint.responses, "response");
    browser?.refresh();
  };
  row.select = (address) => browser.select(address);
  row.refresh();
  return row;
}

function responseBrowser(report, endpoint, detail) {
  const name = (it) => [`${it.file} #${it.exchange}`, it.status, !it.played && "never played"].filter(Boolean).join(" · ");
  const picker = h("select", { "aria-label": "Response", change: () => (draw(picker.selectedIndex - 1), remember(address())) },
    h("option", {}, `All ${counted(endpoint.fields.length, "field")} of ${counted(endpoint.responses, "response")}`),
    detail.responses.map((response) => h("option", {}, name(response))),
  );
  const [about, left] = [h("div"), h("div")];
  const right = h("div.panel", { tabindex: 0, role: "region", "aria-label": `The selected field of ${endpoint.name}` });
  const opened = new Map();
  /** The value that the user or the search has chosen. It is kept while a response that lacks it is shown. */
  let wanted = null;
  let [shown, matches] = [endpoint.responses === 1 ? 0 : ALL_RESPONSES, undefined];

  function address() {
    const { field, indices, mutant } = wanted ?? {};
    return { section: "endpoints", endpoint: endpoint.number, response: shown, field: field?.number, indices, mutant };
  }

  function select(field, indices, feeds, how) {
    if (how !== "start") wanted = { field, indices };
    right.replaceChildren(panel(report, detail, { field, indices, mutant: wanted?.mutant }, feeds));
    if (how === "click") showPanel();
    if (how !== "start") remember(address());
  }

  /** On a narrow screen the panel is below the tree. */
  function showPanel() {
    if (right.offsetTop > left.offsetTop) right.scrollIntoView({ block: "nearest" });
  }

  function draw(position) {
    const [response, hadFocus] = [detail.responses[position], left.contains(document.activeElement)];
    shown = response ? position : ALL_RESPONSES;
    picker.selectedIndex = shown + 1;
    const kept = matches && new Set([...matches.fields].flatMap(lineage));
    const first = wanted && response && !hasValue(response.nodes, wanted) ? { ...wanted, indices: [] } : wanted;
    const view = { endpoint, detail, kept, wanted: first, opened, select };
    about.replaceChildren(...(response ? requestOf(report, response) : []));
    right.replaceChildren();
    const roots = response ? valueBranches(view, response) : fieldBranches(view, endpoint);
    left.replaceChildren(roots.length ? tree(roots, endpoint.name) : h("p.faint.empty", {}, "Nothing in this response matches."));
    showSelected(hadFocus);
  }

  function showSelected(withFocus) {
    const item = left.querySelector("[aria-selected]");
    if (item) left.firstChild.scrollTop = item.offsetTop - left.firstChild.clientHeight / 2;
    if (withFocus) item?.focus({ preventScroll: true });
  }

  function refresh() {
    if (endpoint.matches === matches) return;
    matches = endpoint.matches;
    // A new search selects its best match. A filter leaves the selection alone, unless it hides it.
    if (!matches || (!matches.isSearch && matches.fields.has(wanted?.field))) return draw(shown);
    wanted = matches.best;
    const hasIt = (response) => response && hasValue(response.nodes, wanted);
    if (hasIt(detail.responses[shown])) return draw(shown);
    draw(wanted.indices.length > 1 ? detail.responses.findIndex(hasIt) : ALL_RESPONSES);
  }

  refresh();
  const element = h("div.inside", {}, h("div.picker", {}, picker, about), left, right);
  // The tree can be scrolled only once it is on the page.
  requestAnimationFrame(() => showSelected(false));
  return {
    element,
    address,
    refresh,
    select({ response, field, indices, mutant }) {
      if (endpoint.fields[field]) wanted = { field: endpoint.fields[field], indices: indices?.split(",").map(Number) ?? [], mutant };
      draw(Number(response ?? shown));
      element.closest("details").scrollIntoView();
      showSelected(true);
      showPanel();
    },
  };
}

function requestOf(report, response) {
  const taken = ({ at: [endpoint, from], field, path, usage }) => {
    const indices = [0, ...(path.match(/(?<=\/)\d+(?=\/|$)/g) ?? [])];
    const origin = code(`${path || "the body"} of ${report.endpoints[endpoint].name}`);
    return h("p.faint", {}, `Its ${usage} comes from `, responseLink({ endpoint, response: from, field, indices }, origin));
  };
  return [code(response.request), ...response.takes.map(taken)];
}
