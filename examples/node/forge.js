// A small client for a code-hosting API.

const API = "http://localhost:18765";

/** @param {unknown} value */
function count(value) {
  if (!Number.isInteger(value)) throw new TypeError(`expected a count, not ${value}`);
  return value;
}

/** @param {string} name */
export async function repository(name) {
  const response = await fetch(`${API}/repos/${name}`);
  if (!response.ok) throw new Error(`the API answered ${response.status}`);
  const body = await response.json();
  return { name: body.name, forks: count(body.forks_count), watchers: count(body.watchers_count) };
}
