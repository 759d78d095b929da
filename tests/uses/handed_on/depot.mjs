// A client whose libraries hand the status and the headers on in objects of their own.
import axios from "axios";
import got from "got";
import nodeFetch from "node-fetch";

export async function withAxios(url) {
  const { status, headers, data } = await axios.get(url, { validateStatus: null }); // => status checked
  if (status === 410) return null; // => status checked
  if (status >= 500) throw new Error("down"); // => status unchecked
  const left = headers["x-left"]; // => x-left checked
  const copy = { ...data, tag: headers.get("etag") }; // => etag unchecked
  return [left, copy.count, copy.price]; // => count checked, price unchecked
}

export async function withAxiosError(url) {
  try {
    return await axios.get(url);
  } catch (error) {
    return error.response.status; // => status checked
  }
}

export async function withGot(url) {
  const response = await got(url, { responseType: "json", throwHttpErrors: false, retry: { limit: 0 } });
  if (!response.ok) return null; // => status unchecked
  return [response.headers["x-left"], response.body.count]; // => x-left unchecked, count checked
}

export async function withNodeFetch(url) {
  const response = await nodeFetch(url);
  if (response.status === 410) return null; // => status checked
  return response.headers.get("x-left"); // => x-left checked
}

export async function searched(url) {
  return /"count":(\d+)/.exec(await (await fetch(url)).text())[1]; // => count checked, price unchecked
}

export async function imitated(transport) {
  const body = JSON.parse(await (await transport()).text());
  const stars = body.stars; // => stars checked
  const forks = body.stars; // => stars unchecked
  const tags = body.tags.map((tag) => tag.trim()); // => tags checked, tags/* unchecked
  return { stars, forks, tags, owner: body.name.split("/")[0] }; // => name checked
}
