// The same job as curl and as Python.

import { codeBlock } from "../lib/parts.js";

const shell = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

export function jobAsCode(draft, needsKey) {
  const url = new URL(".", location).href;
  const spec = JSON.parse(JSON.stringify(draft.spec));
  return [codeBlock("curl", asCurl(draft, spec, url, needsKey)), codeBlock("Python", asPython(draft, spec, url, needsKey))];
}

function asCurl({ dataset, seals, split }, spec, url, needsKey) {
  const key = needsKey ? ' -H "Authorization: Bearer $FOLDWISE_API_KEY"' : "";
  const curl = (path, body) => `curl -sS ${shell(url + path)}${key} \\\n  -H 'Content-Type: application/json' \\\n  -d ${body}`;
  if (!seals) return curl("v1/jobs?wait=60", shell(JSON.stringify({ dataset_id: dataset.id, ...spec })));
  // The answer begins with the training part, so the first ID in it is that part's.
  const first = `TRAIN=$(${curl(`v1/datasets/${dataset.id}/split`, shell(JSON.stringify(split)))} \\\n  | cut -d '"' -f 6)`;
  return `${first}\n${curl("v1/jobs?wait=60", `'{"dataset_id":"'$TRAIN${shell(`",${JSON.stringify(spec).slice(1)}`)}`)}`;
}

function asPython({ dataset, seals, split }, spec, url, needsKey) {
  const run = seals
    ? [`parts = client.split(${python(dataset.id)}, **${python(split)})`, "job = client.run(parts.train, spec)"]
    : [`job = client.run(client.dataset(${python(dataset.id)}), spec)`];
  return [
    "from foldwise import Client",
    "",
    `client = Client(${python(url)})${needsKey ? "  # It reads the key from FOLDWISE_API_KEY." : ""}`,
    "spec = {",
    ...Object.entries(spec).map(([key, value]) => `    ${python(key)}: ${python(value)},`),
    "}",
    ...run,
    "print(job.result.e_out)",
  ].join("\n");
}

function python(value) {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (value?.constructor === Object) return `{${Object.entries(value).map((pair) => pair.map(python).join(": ")).join(", ")}}`;
  return new Map([[true, "True"], [false, "False"], [null, "None"]]).get(value) ?? JSON.stringify(value);
}
