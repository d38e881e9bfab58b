// terra-mem's plugin for opencode. It runs the hooks that ../terra-mem.json lists, and adds the MCP
// server that is named there. If a hook fails, the agent goes on and the user is told once.
// `terra-mem install opencode` replaces this file, unless it was edited. terra-mem-checksum: sum-
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";

const PLAIN_SECONDS = 10;
const SECONDS_AFTER_A_HANG = 2;
const MAX_REPLY_CHARS = 100_000;
const IS_HEADLESS = process.argv.includes("run");
// Descriptor 3 closes when opencode ends, even by SIGKILL, and the hook's processes end with it.
const WATCHED = `(read _ <&3; kill -KILL 0) >/dev/null & (eval "$1") 3<&-; s=$?; kill $!; wait; exit $s`;

function run(line, payload, seconds) {
  return new Promise((resolve, reject) => {
    // Without the line's last resort, which would hide that the program is missing.
    const argv = ["-c", WATCHED, "sh", line.replace(/ \|\| echo '\{\}'$/, "")];
    const child = spawn("/bin/sh", argv, { detached: true, stdio: ["pipe", "pipe", "ignore", "pipe"] });
    const killAll = () => {
      try {
        process.kill(-child.pid, "SIGKILL");
      } catch {} // none is left
    };
    const fail = (cause, isHang = false) => {
      clearTimeout(timer);
      killAll();
      reject(Object.assign(new Error(cause), { isHang }));
    };
    const timer = setTimeout(fail, seconds * 1000, `no answer within ${seconds} s`, true);
    let text = "";
    child.on("error", (error) => fail(error.message));
    child.on("exit", killAll);
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      if (code === 0) resolve(text);
      else reject(new Error(code === 127 ? "the program is missing" : `it ended with ${code ?? signal}`));
    });
    child.stdout.setEncoding("utf8").on("data", (more) => {
      if ((text += more).length > MAX_REPLY_CHARS) fail("its answer is too long");
    });
    child.stdio[3].on("error", () => {}).resume();
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

export const TerraMem = async ({ client, directory }) => {
  const sessions = new Map();
  const remedies = new Map(); // by the part that holds a tool's error
  let hasWarned = false;
  let isHanging = false;
  let background = Promise.resolve(); // opencode does not wait for `event`

  const settings = () => JSON.parse(readFileSync(new URL("../terra-mem.json", import.meta.url), "utf8").trim());
  const textOf = (value) => (typeof value === "string" ? value : "");

  function tell(message, variant = "info") {
    if (!textOf(message)) return;
    if (IS_HEADLESS) console.error(message); // it would garble the full-screen interface
    (async () => client.tui.showToast({ body: { message, variant, duration: 15_000 } }))().catch(() => {});
  }

  function warn(error) {
    const loss = "so commands and edits may run unchecked";
    if (!hasWarned) tell(`[terra-mem fault] A hook failed (${error.message}), ${loss}. See \`terra-mem doctor\`.`, "error");
    hasWarned = true;
  }

  async function ask(name, session, payload, { tool = "", mayCheck = false } = {}) {
    try {
      const selects = (group) => !group.matcher || new RegExp(`^(?:${group.matcher})$`).test(tool);
      const hook = settings().hooks?.[name]?.find(selects)?.hooks[0];
      if (!hook) return {};
      const longest = isHanging ? SECONDS_AFTER_A_HANG : mayCheck ? Infinity : PLAIN_SECONDS;
      const where = { cwd: directory, session_id: session.root, agent_id: session.agent };
      const text = await run(hook.command, { ...where, ...payload }, Math.min(longest, hook.timeout ?? PLAIN_SECONDS));
      isHanging = false;
      if (!/^\s*\{/.test(text)) throw new Error("its answer is not a JSON object");
      const reply = JSON.parse(text);
      tell(reply.systemMessage);
      return reply;
    } catch (error) {
      isHanging ||= error.isHang;
      warn(error);
      return {};
    }
  }

  function find(id, info, source = "resume") {
    if (!sessions.has(id)) {
      const root = info?.parentID ? find(info.parentID).root : id;
      sessions.set(id, { id, root, agent: root === id ? "" : id, source, unread: [] });
    }
    return sessions.get(id);
  }

  async function brief(session, source) {
    const reply = await ask("session.created", session, { event: { type: "session.created" }, source });
    session.unread.push(reply.additionalContext);
  }

  // No event tells of a resumed session, so a session starts when it is first used.
  async function started(id) {
    const lookUp = async () => (await client.session.get({ path: { id } })).data; // it may be a subagent's
    const session = sessions.get(id) ?? find(id, await lookUp().catch(() => {}));
    await (session.start ??= brief(session, session.source));
    return session;
  }

  const advice = (session, reply) => [...session.unread.splice(0), reply.additionalContext].filter(textOf).join("\n");

  async function endTurn(session, event) {
    const payload = { event, last_assistant_message: session.words };
    const { reason } = await ask(event.type, session, payload, { mayCheck: true });
    if (!textOf(reason)) return;
    if (IS_HEADLESS) return tell(reason); // `opencode run` does not stay for another answer
    // Without these two it would fall back on the default agent, which may do more.
    const { agent, model } = session.message ?? {};
    const body = { agent, model, parts: [{ type: "text", text: reason }] };
    await client.session.promptAsync({ path: { id: session.id }, body });
  }

  const inBackground = (work) => void (background = background.then(work).catch(warn));

  return {
    async config(config) {
      try {
        for (const [name, { command, args }] of Object.entries(settings().mcpServers ?? {})) {
          // A person's own entry, such as {"enabled": false}, comes first.
          config.mcp = { ...config.mcp, [name]: { type: "local", command: [command, ...args], ...config.mcp?.[name] } };
        }
      } catch {} // the first hook tells of it
    },

    async "chat.message"(input, output) {
      const session = await started(input.sessionID);
      Object.assign(session, { message: output.message, words: "", hasAnswered: false });
      const parts = output.parts.filter((part) => part.type === "text");
      const text = advice(session, await ask("chat.message", session, { input, output: { parts } }));
      // Parts are read in the order of their ids, and this one follows the user's last.
      const id = `${output.parts.at(-1)?.id ?? `prt_${output.message?.id}`}tm`;
      const place = { id, sessionID: input.sessionID, messageID: output.message?.id };
      if (text) output.parts.push({ ...place, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"(input, output) {
      const options = { tool: input.tool, mayCheck: /commit|push/.test(output.args?.command) };
      const reply = await ask("tool.execute.before", await started(input.sessionID), { input, output }, options);
      if (reply.decision === "deny") throw new Error(reply.reason);
    },

    async "tool.execute.after"(input, output) {
      if (typeof output?.output !== "string") return; // an MCP tool's result
      const session = await started(input.sessionID);
      const result = input.tool === "bash" ? { output: output.output, metadata: { exit: output.metadata?.exit } } : {};
      const text = advice(session, await ask("tool.execute.after", session, { input, output: result }, input));
      if (text) output.output += `\n\n${text}`;
    },

    // A tool that fails gets no `after`, so its remedy joins the error on the way to the model.
    async "experimental.chat.messages.transform"(_, { messages }) {
      await background;
      for (const part of messages.flatMap((message) => message.parts)) {
        const remedy = textOf(remedies.get(part.id));
        if (remedy && part.state?.error?.endsWith(remedy) === false) part.state.error += `\n\n${remedy}`;
      }
    },

    async event({ event }) {
      const { info, part, sessionID = part?.sessionID ?? info?.id } = event.properties ?? {};
      if (event.type === "session.created") find(sessionID, info, "startup");
      const session = sessions.get(sessionID);
      if (!session) return;
      if (part?.type === "text" && part.time?.end) session.words = part.text;
      if (part?.type === "step-finish") session.hasAnswered = part.reason !== "tool-calls";
      if (part?.state?.status === "error" && !remedies.has(part.id)) {
        remedies.set(part.id, "");
        inBackground(async () => remedies.set(part.id, (await ask(event.type, session, { event })).additionalContext));
      } else if (event.type === "session.compacted") {
        session.hasAnswered = false; // that was the summary
        inBackground(async () => {
          await ask(event.type, session, { event, summary: session.words });
          await brief(session, "compact");
        });
      } else if (event.type === "session.idle" && session.hasAnswered && !session.agent) {
        session.hasAnswered = false; // a turn that the user stopped has no answer, and is left alone
        session.ending = endTurn(session, event).catch(warn);
      }
    },

    // `opencode run` would leave before the end of the turn is checked.
    async dispose() {
      if (IS_HEADLESS) await Promise.all([background, ...[...sessions.values()].map((session) => session.ending)]);
    },
  };
};
