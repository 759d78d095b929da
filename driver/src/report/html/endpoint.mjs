// An endpoint: its row in the list and, once opened, its fields and responses as trees.
import { CLASSES, bar, counted, h, link, number, unpack } from "./elements.mjs";
import { panel } from "./panel.mjs";
import { tree } from "./tree.mjs";

/** Gives each field its path and children, and counts the classes in each and in the endpoint.
 * @param {{name: string, responses: number, fields: any[][]}} listed @param {number} at */
export function endpointOf({ name, responses, fields: rows }, at) {
  const none = () => ({ pinned: 0, "shape-only": 0, ignored: 0 });
  const endpoint = { number: at, name, responses, fields: [], children: [], counts: none() };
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

/** @param {object} report @param {object} endpoint
 * @param {Set<object> | null} matches The fields that the search and the filters leave.
 * @returns {HTMLElement & {show: (response?: number, field?: number) => Promise<void>}} */
export function endpointRow(report, endpoint, matches) {
  const count = (name) => {
    const selector = endpoint.counts[name] ? "span.mark" : "span.mark.none";
    return h(selector, { "data-tone": name, title: name }, number(endpoint.counts[name]));
  };
  const size = matches ? `${number(matches.size)} matching` : counted(endpoint.responses, "response");
  const summary = h("summary", {}, h("code", {}, endpoint.name), h("small", {}, size), CLASSES.map(count), bar(endpoint.counts));
  const row = h("details.endpoint", { toggle: () => row.open && load() }, summary);
  let loading;
  const load = () => (loading ??= unpack(`endpoint-${endpoint.number}`).then((detail) => inside(report, endpoint, detail, matches, row)));
  row.show = async (response, field) => {
    row.open = true;
    const view = await load();
    row.scrollIntoView();
    view(response, endpoint.fields[field]).focus();
  };
  return row;
}

/** Fills the row, and gives the function that changes what it shows. */
function inside(report, endpoint, detail, matches, row) {
  const name = (it) => [`${it.file} #${it.exchange}`, it.status, !it.played && "never played"].filter(Boolean).join(" · ");
  const picker = h("select", { "aria-label": "Response", change: () => view(picker.selectedIndex - 1) },
    h("option", {}, `All ${counted(endpoint.fields.length, "field")} of ${counted(endpoint.responses, "response")}`),
    detail.responses.map((response) => h("option", {}, name(response))),
  );
  const [about, left, right] = [h("div"), h("div"), h("div.panel", { tabindex: 0, role: "region", "aria-label": "Field" })];
  row.append(h("div.inside", {}, h("div.picker", {}, picker, about), left, right));
  const kept = matches && new Set([...matches].flatMap(lineage));
  const select = (field, feeds) => right.replaceChildren(panel(report, detail, field, feeds));

  function view(at, wanted) {
    const response = detail.responses[at];
    const context = { endpoint, detail, kept, select, wanted, leading: new Set(lineage(wanted)) };
    picker.selectedIndex = response ? at + 1 : 0;
    about.replaceChildren(...(response ? request(report, response) : []));
    right.replaceChildren();
    const roots = response ? valueBranches(context, response.nodes, null, response.played) : fieldBranches(context, endpoint);
    const drawn = tree(roots, endpoint.name);
    left.replaceChildren(drawn.element);
    return drawn;
  }
  view(endpoint.responses === 1 && !matches ? 0 : -1);
  return view;
}

/** A field and those that hold it. */
const lineage = (field) => (field ? [field, ...lineage(field.parent)] : []);

function request(report, response) {
  const taken = ({ at: [endpoint, from], field, path, usage }) => {
    const origin = h("code", {}, `${path || "the body"} of ${report.endpoints[endpoint].name}`);
    return h("p.faint", {}, `Its ${usage} comes from `, link(() => report.show(endpoint, from, field), origin));
  };
  return [h("code", {}, response.request), ...response.takes.map(taken)];
}

/** How much a field, with all in it, deserves a look. */
function interest({ state, counts }) {
  const has = (name) => state === name || counts[name] > 0;
  return has("pinned") ? 3 : has("shape-only") ? 2 : state === "needed" ? 1 : 0;
}

/** What is wholly ignored starts closed, unless it is the body or stands for a list's elements. */
const isWorthOpening = (field) => !field.parent || field.label === "*" || field.children.some(interest);

/** What the tree of fields and the tree of a response have in common. */
function branch(context, field, { label, tone, value, feeds, children, open }) {
  const marks = () => [feeds.length > 0 && h("span.feeds", { title: "A later request carries this value" }, "↪ linked"), children && bar(field.counts)];
  return {
    tone,
    label: `${label}, ${tone}`,
    draw: () => [h("span.key.mark", {}, label), h("span.value", {}, value), ...marks()],
    children,
    open: open && (!!context.kept || isWorthOpening(field)),
    wanted: field === context.wanted,
    leads: context.leading.has(field),
    select: () => context.select(field, feeds),
  };
}

/** The fields in `holder`, with those that the tests hold first. */
function fieldBranches(context, holder) {
  const { detail, kept } = context;
  const fields = holder.children.filter((field) => !kept || kept.has(field));
  if (holder.path) fields.sort((a, b) => interest(b) - interest(a));
  detail.feeds ??= feedsByField(detail.responses.flatMap((response) => response.nodes), new Map());
  return fields.map((field) => {
    const inner = field.children.some((child) => !kept || kept.has(child));
    return branch(context, field, {
      label: field.label,
      tone: field.state,
      value: field.children.length ? "" : detail.mutants[field.number][0]?.before,
      feeds: [...(detail.feeds.get(field.number)?.values() ?? [])],
      children: inner ? () => fieldBranches(context, field) : null,
      open: true,
    });
  });
}

/** For each field, one link for each endpoint and use. */
function feedsByField(nodes, found) {
  for (const node of nodes) {
    for (const feed of node.feeds ?? []) {
      found.set(node.field, (found.get(node.field) ?? new Map()).set(`${feed.at[0]} ${feed.usage}`, feed));
    }
    if (node.nodes) feedsByField(node.nodes, found);
  }
  return found;
}

/** The values of one response, in their order. A number stands for so many that are left out. */
function valueBranches(context, nodes, bracket, played) {
  const length = (all = []) => all.reduce((sum, node) => sum + (typeof node === "number" ? node : 1), 0);
  let position = 0;
  return nodes.flatMap((node) => {
    const at = position;
    position += length([node]);
    if (typeof node === "number") {
      const text = `… ${counted(node, "element")} not shown`;
      return { tone: "", label: text, draw: () => [h("span.value", {}, text)], children: null };
    }
    const field = context.endpoint.fields[node.field];
    if (context.kept && !context.kept.has(field)) return [];
    const size = length(node.nodes);
    return branch(context, field, {
      label: bracket === "[" ? String(at) : field.label,
      tone: played ? field.state : "untried",
      value: { "[": `[${size}]`, "{": `{${size}}` }[node.value] ?? node.value,
      feeds: node.feeds ?? [],
      children: node.nodes ? () => valueBranches(context, node.nodes, node.value, played) : null,
      open: bracket !== "[" || at === 0,
    });
  });
}
