// An import, from a server on 127.0.0.1 whose every series is steady.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { folder } from "./harness.js";

function answer(request, response) {
  const parameters = new URL(request.url, "http://127.0.0.1").searchParams;
  const [start, end, step] = ["start", "end", "step"].map((key) => Number(parameters.get(key)));
  const value = parameters.get("query").includes("kube_") ? "4" : "200";
  const values = Array.from({ length: step ? (end - start) / step + 1 : 0 }, (_, row) => [start + row * step, value]);
  const result = step ? [{ metric: {}, values }] : [];
  response.end(JSON.stringify({ status: "success", data: { resultType: "matrix", result } }));
}

/** Imports an hour of the checkout example, and returns the folder. */
export async function imported() {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  const [url, out] = [`http://127.0.0.1:${server.address().port}`, join(folder, "imported")];
  const flags = ["--prometheus", url, "--last", "1h", "--to", "2026-07-15T15:00Z", "--out", out];
  try {
    await promisify(execFile)(process.env.DRYSCALE, ["import", "../../scenarios/manifests/checkout.yaml", ...flags]);
  } finally {
    server.close();
  }
  return out;
}
