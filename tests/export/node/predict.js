// Usage: node predict.js MODEL.onnx < INPUT.json
// The input has `columns`, the graph's metadata, and `rows`, objects of typed cells with dates in ISO 8601.
// It prints each of the graph's outputs as a flat list.
process.env.ORT_DISABLE_TELEMETRY = "1";
const { readFileSync } = require("node:fs");
const { InferenceSession, Tensor } = require("onnxruntime-node");

const READERS = {
  numbers: ["float64", (cell) => cell ?? NaN],
  dates: ["float64", (cell) => (cell === null ? NaN : Date.parse(`${cell}Z`) / 1000)],
  categories: ["string", (cell) => cell ?? ""],
  texts: ["string", (cell) => cell ?? ""],
};

async function main(model) {
  // ONNX Runtime for Node does not read a file's metadata, so the names of the columns come with the rows.
  const { columns, rows } = JSON.parse(readFileSync(0, "utf8"));
  const session = await InferenceSession.create(model);
  const feed = {};
  for (const input of session.inputNames) {
    const [type, read] = READERS[input];
    const cells = rows.flatMap((row) => columns[input].map((name) => read(row[name])));
    feed[input] = new Tensor(type, cells, [rows.length, columns[input].length]);
  }
  const outputs = Object.entries(await session.run(feed));
  console.log(JSON.stringify(Object.fromEntries(outputs.map(([name, tensor]) => [name, Array.from(tensor.data)]))));
}

main(process.argv[2]);
