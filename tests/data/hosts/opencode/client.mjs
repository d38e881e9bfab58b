// Stands in for opencode: node client.mjs PLUGIN STEPS. A step is [hook, input, output], or "settle" to
// wait for running hooks. It prints what became of each output, and what the client was asked to do.
import { pathToFileURL } from "node:url";

const [path, steps] = process.argv.slice(2);
const seen = { results: [], toasts: [], prompts: [] };
const client = {
  tui: { showToast: async ({ body }) => seen.toasts.push(body.message) },
  session: {
    get: async ({ path }) => ({ data: { parentID: path.id === "subagent" ? "root" : undefined } }),
    promptAsync: async ({ body }) => seen.prompts.push(body),
  },
};
const { TerraMem } = await import(pathToFileURL(path));
const hooks = await TerraMem({ client, directory: process.cwd() });
for (const step of JSON.parse(steps)) {
  if (step === "settle") {
    await new Promise((resolve) => process.once("beforeExit", () => setImmediate(resolve)));
    continue;
  }
  const [name, input, output] = step;
  seen.results.push(await hooks[name](input, output).then(() => output, (error) => ({ thrown: error.message })));
}
console.log(JSON.stringify(seen));
