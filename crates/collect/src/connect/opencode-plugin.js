// Tells Sightline what OpenCode does. `sightline connect opencode` writes this file, and `--undo` removes it.
import { spawn } from "node:child_process";

const COMMAND = "HOOK_COMMAND";

/** Resolves to Sightline's guidance, or to "". A hook that fails must not stop the agent. */
function callHook(payload) {
  return new Promise((resolve) => {
    const hook = spawn(COMMAND, { shell: true, stdio: ["pipe", "pipe", "ignore"] });
    const printed = [];
    hook.stdout.on("data", (chunk) => printed.push(chunk));
    hook.on("error", () => resolve(""));
    hook.on("close", () => resolve(printed.join("").trim()));
    hook.stdin.on("error", () => resolve(""));
    hook.stdin.end(JSON.stringify(payload));
  });
}

export const Sightline = async ({ directory }) => {
  /** By a subagent's session, the session at the top. */
  const tops = new Map();
  const tell = (session, event, details) =>
    callHook({
      session_id: tops.get(session) ?? session,
      agent_id: tops.has(session) ? session : undefined,
      hook_event_name: event,
      cwd: directory,
      ...details,
    });
  const tellOfCall = ({ sessionID, tool, callID }, event, state) =>
    tell(sessionID, event, { tool_name: tool, tool_use_id: callID, state });

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      await tell(sessionID, "UserPromptSubmit", { prompt: typed.map((part) => part.text).join("\n") });
    },
    "tool.execute.before": async (call, { args }) => {
      await tellOfCall(call, "PreToolUse", { status: "running", input: args });
    },
    "tool.execute.after": async (call, result) => {
      // An MCP tool's result is a list of blocks.
      const output = result.output ?? result.content?.map((block) => block.text).join("\n");
      const state = { status: "completed", input: call.args, output, metadata: result.metadata };
      const guidance = await tellOfCall(call, "PostToolUse", state);
      if (guidance && typeof result.output === "string") result.output += `\n\n${guidance}`;
    },
    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {};
      if (type === "session.created" && info.parentID) {
        tops.set(info.id, tops.get(info.parentID) ?? info.parentID);
      } else if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
        await tellOfCall(part, "PostToolUseFailure", part.state);
      } else if (type === "session.compacted") {
        await tell(sessionID, "PreCompact");
      } else if (type === "session.idle") {
        await tell(sessionID, "Stop");
      }
    },
  };
};
