// A client for a code forge's API, which can be given the `fetch` to use.

export async function getRepository(name, { fetch = globalThis.fetch } = {}) {
  const response = await fetch(`https://forge.example/repos/${name}`);
  if (!response.ok) throw new Error(`the forge answered ${response.status}`);
  const body = await response.json();
  return { name: body.name, forks: body.forks_count };
}
