// The same job as curl and as Python.

import { codeBlock } from "../lib/parts.js";

const shell = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

export function jobAsCode(draft, needsKey) {
  const url = new URL(".", location).href;
  const spec = JSON.parse(JSON.stringify(draft.spec));
  return [codeBlock("curl", asCurl(draft, spec, url, needsKey)), codeBlock("Python", asPython(draft, spec, url, needsKey))];
}

function asCurl({ dataset }, spec, url, needsKey) {
  const key = needsKey ? ' -H "Authorization: Bearer $FOLDWISE_API_KEY"' : "";
  const body = shell(JSON.stringify({ dataset_id: dataset.id, ...spec }));
  return `curl -sS ${shell(`${url}v1/jobs?wait=60`)}${key} \\\n  -H 'Content-Type: application/json' \\\n  -d ${body}`;
}

function asPython({ dataset }, spec, url, needsKey) {
  return [
    "from foldwise import Client",
    "",
    `client = Client(${python(url)})${needsKey ? "  # It reads the key from FOLDWISE_API_KEY." : ""}`,
    "spec = {",
    ...Object.entries(spec).map(([key, value]) => `    ${python(key)}: ${python(value)},`),
    "}",
    `job = client.run(client.dataset(${python(dataset.id)}), spec)`,
    "print(job.result.e_out)",
  ].join("\n");
}

function python(value) {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (value?.constructor === Object) return `{${Object.entries(value).map((pair) => pair.map(python).join(": ")).join(", ")}}`;
  return new Map([[true, "True"], [false, "False"], [null, "None"]]).get(value) ?? JSON.stringify(value);
}
