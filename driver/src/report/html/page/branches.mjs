// The branches of an endpoint's two trees: that of all its fields, and that of one response.
import { CLASSES, bar, counted, h } from "./elements.mjs";

/** @typedef {object} View
 * @property {object} endpoint
 * @property {object} detail
 * @property {Set<object> | null} kept The fields that the search and the filters leave, with those that hold them.
 * @property {{field: object, indices: number[]} | null} wanted The value that starts selected.
 * @property {Map<string, boolean>} opened What the user has opened or closed.
 * @property {(field: object, indices: number[], feeds: object[], how: string) => void} select */

/** A field and those that hold it. */
export const lineage = (field) => (field ? [field, ...lineage(field.parent)] : []);

/** The path of one value of a field. @param {object} field @param {number[]} indices As in a `Location`. */
export function pathOf(field, indices) {
  let next = 1;
  return field.path.replace(/(?<=\/)\*(?=\/|$)/g, (star) => indices[next++] ?? star);
}

/** How much a field, with all in it, deserves a look. */
function interest({ state, counts }) {
  const has = (name) => state === name || counts[name] > 0;
  return has("pinned") ? 3 : has("shape-only") ? 2 : state === "needed" ? 1 : 0;
}

/** A list or an object is not shown as ignored if something in it is not. */
export const toneOf = (field) => (field.state === "ignored" && interest(field) ? "holder" : field.state);

/** What is wholly ignored starts closed, unless it is the body or stands for a list's elements. */
const isWorthOpening = (field) => !field.parent || field.label === "*" || field.children.some(interest);

/** What both trees have in common. `indices` is empty in the tree of fields. */
function branch(view, field, indices, { label, tone, value, feeds, children }) {
  const { wanted, opened } = view;
  const leads = lineage(wanted?.field).includes(field) && indices.every((index, level) => index === (wanted.indices[level] ?? 0));
  const marks = () => [feeds.length > 0 && h("span.feeds", { title: "A later request carries this value" }, "↪ linked"), children && bar(CLASSES, field.counts)];
  // A field's branch stands for that of its first value, so that both trees show the same as open.
  const key = `${field.number} ${indices.join().replace(/(^|,)0(,0)*$/, "")}`;
  const isLaterElement = field.label === "*" && indices.at(-1) > 0;
  return {
    tone,
    draw: () => [h("span.key.mark", {}, label), h("span.value", {}, value), marks()],
    children,
    open: opened.get(key) ?? (!isLaterElement && (!!view.kept || isWorthOpening(field))),
    wanted: leads && field === wanted.field,
    leads,
    select: (how) => view.select(field, indices, feeds, how),
    toggle: (isOpen) => opened.set(key, isOpen),
  };
}

/** The fields in `holder`, with those that the tests hold first. @param {View} view */
export function fieldBranches(view, holder) {
  const { detail, kept } = view;
  const fields = holder.children.filter((field) => !kept || kept.has(field));
  if (holder.path) fields.sort((a, b) => interest(b) - interest(a));
  detail.feeds ??= feedsByField(detail.responses.flatMap((response) => response.nodes), new Map());
  return fields.map((field) => branch(view, field, [], {
    label: field.label,
    tone: toneOf(field),
    value: field.children.length ? "" : detail.mutants[field.number][0]?.before,
    feeds: [...(detail.feeds.get(field.number)?.values() ?? [])],
    children: field.children.some((child) => !kept || kept.has(child)) ? () => fieldBranches(view, field) : null,
  }));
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

/** A number among the nodes stands for so many that are left out. */
const lengthOf = (nodes = []) => nodes.reduce((sum, node) => sum + (typeof node === "number" ? node : 1), 0);

/** Each node of a response or of a `parent` node, with its indices. `above` are the parent's. */
function withIndices(nodes, parent, above) {
  const earlier = new Map();
  return nodes.map((node) => {
    const series = parent ? "elements" : node.field;
    const index = earlier.get(series) ?? 0;
    earlier.set(series, index + lengthOf([node]));
    return [node, parent?.value === "{" ? above : [...above, index]];
  });
}

/** Whether the nodes of a response show this very value. */
export function hasValue(nodes, wanted, parent = null, above = []) {
  return withIndices(nodes, parent, above).some(([node, indices]) => {
    if (!indices.every((index, level) => index === (wanted.indices[level] ?? 0))) return false;
    return node.field === wanted.field.number || hasValue(node.nodes ?? [], wanted, node, indices);
  });
}

/** The values of one response, in their order. @param {View} view */
export function valueBranches(view, response, parent = null, above = []) {
  return withIndices((parent ?? response).nodes, parent, above).flatMap(([node, indices]) => {
    if (typeof node === "number") {
      const text = `… ${counted(node, "element")} not shown`;
      return { tone: "", draw: () => [h("span.value", {}, text)], children: null };
    }
    const field = view.endpoint.fields[node.field];
    if (view.kept && !view.kept.has(field)) return [];
    return branch(view, field, indices, {
      label: parent?.value === "[" ? String(indices.at(-1)) : field.label,
      tone: response.played ? toneOf(field) : "untried",
      value: { "[": `[${lengthOf(node.nodes)}]`, "{": `{${lengthOf(node.nodes)}}` }[node.value] ?? node.value,
      feeds: node.feeds ?? [],
      children: node.nodes ? () => valueBranches(view, response, node, indices) : null,
    });
  });
}
