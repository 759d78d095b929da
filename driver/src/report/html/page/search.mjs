// What the words of a search match.

/** An index in a path, such as the 1 in `/labels/1/name`. */
const INDEX = /(?<=\/)\d+(?=\/|$)/g;

/** @param {string} search @returns {string[]} */
export const wordsOf = (search) => search.toLowerCase().split(/\s+/).filter(Boolean);

/** @param {(string | null | undefined)[]} parts @returns {string} the text that a search looks through */
export const searchText = (parts) => parts.join("\n").toLowerCase();

/** @param {string} text @param {string[]} words */
export const hasAll = (text, words) => words.every((word) => text.includes(word));

/** The fields of an endpoint that the words leave, or null if its name has them all. */
export function searchedFields(endpoint, words) {
  const rest = words.filter((word) => !endpoint.name.toLowerCase().includes(word));
  if (!rest.length) return null;
  const forms = rest.map((word) => [word, word.replace(INDEX, "*")]);
  const isMatch = (path) => forms.every(([word, folded]) => path.includes(word) || path.includes(folded));
  return endpoint.fields.filter((field) => isMatch((field.text ??= field.path.toLowerCase())));
}

/** Those of the `searched` fields that have one of the `classes`, with the best of them. Null stands for all.
 * @param {object} endpoint @param {object[] | null} searched @param {Set<string>} classes @param {string[]} words */
export function matchesOf(endpoint, searched, classes, words) {
  if (!searched && !classes.size) return null;
  const fields = (searched ?? endpoint.fields).filter((field) => !classes.size || classes.has(field.state));
  const endsInWord = (field) => words.some((word) => field.text?.endsWith(`/${word.replace(INDEX, "*").replace(/^\//, "")}`));
  const exact = fields.filter(endsInWord).sort((a, b) => a.path.length - b.path.length);
  const indices = [0, ...words.filter((word) => !endpoint.name.toLowerCase().includes(word)).flatMap((word) => word.match(INDEX) ?? []).map(Number)];
  return { fields: new Set(fields), best: { field: exact[0] ?? fields[0], indices }, isSearch: Boolean(searched) };
}
