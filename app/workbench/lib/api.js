// Calls to the public API. Paths are relative to the page.

import { withQuery } from "./address.js";

const UNREACHABLE = "The service did not answer. Check your connection, and try again.";

/** An answer that is no success, with the words of its problem document. */
export class ApiError extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? (status ? `The service answered with status ${status}. Try again.` : UNREACHABLE));
    this.status = status;
    this.type = problem?.type;
    this.errors = problem?.errors ?? [];
  }
}

export async function request(path, options) {
  const reply = await fetch(path, options).catch(() => null);
  if (!reply?.ok) throw new ApiError(reply?.status ?? 0, await reply?.json().catch(() => null));
  return reply;
}

export async function get(path, query) {
  return (await request(withQuery(path, query))).json();
}

export async function post(path, body, headers = {}) {
  const options = { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } };
  return (await request(path, options)).json();
}

export function put(path, body) {
  return request(path, { method: "PUT", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
}

export function remove(path) {
  return request(path, { method: "DELETE" });
}

/** Post a form and give the finished XMLHttpRequest, which unlike fetch tells how much has been sent. */
export function upload(path, fields, onProgress = () => {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", path);
    sending.responseType = "blob";
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new ApiError(0));
    sending.onload = async () => {
      if (sending.status < 300) resolve(sending);
      else reject(new ApiError(sending.status, await jsonOf(sending).catch(() => null)));
    };
    sending.send(form);
  });
}

export async function jsonOf(sent) {
  return JSON.parse(await sent.response.text());
}
