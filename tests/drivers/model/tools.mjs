// Turns a scripted turn into calls of the tools that the agent offers. Paths stay relative where a
// tool allows it, so that they land in whichever folder the agent was started in.

import fs from "node:fs";
import { resolve } from "node:path";

function patch(path, content) {
  const lines = content === "" ? [] : content.replace(/\n$/, "").split("\n");
  const added = lines.map((line) => `+${line}\n`).join("");
  return `*** Begin Patch\n*** Add File: ${path}\n${added}*** End Patch\n`;
}

const evaluate = (tool, input) => ({
  name: "exec",
  input: `text(await tools.${tool}(${JSON.stringify(input)}));`,
});

// For a tool that replaces text. The model runs in the agent's folder, and so can read the old text.
function replacement(path, content, suffix) {
  const old = fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined;
  return { path: resolve(path), [`old_${suffix}`]: old, [`new_${suffix}`]: content };
}

// Keyed by the name of a tool that tells the agents apart, most often the shell. The first that is
// offered counts.
const TOOLSETS = {
  Bash: {
    shell: (command) => ({ name: "Bash", args: { command } }),
    // Claude overwrites only a file that it has read. For a new file the read fails harmlessly.
    write: (file_path, content) => [
      { name: "Read", args: { file_path } },
      { name: "Write", args: { file_path, content } },
    ],
  },
  exec_command: {
    shell: (cmd) => ({ name: "exec_command", args: { cmd } }),
    write: (path, content) => [{ name: "apply_patch", input: patch(path, content) }],
  },
  // Codex's newer models reach their tools through JavaScript.
  exec: {
    shell: (cmd) => evaluate("exec_command", { cmd }),
    write: (path, content) => [evaluate("apply_patch", patch(path, content))],
    call: (name, args) => evaluate(`mcp__cflow__${name}`, args),
  },
  // Copilot has `bash` too, and creates only a file that is not there.
  read_bash: {
    shell: (command) => ({ name: "bash", args: { command, description: "Run it" } }),
    write: (path, content) => [{ name: "edit", args: replacement(path, content, "str") }],
  },
  bash: {
    shell: (command) => ({
      name: "bash",
      args: { command, description: "Run the scripted command" },
    }),
    write: (filePath, content) => [{ name: "write", args: { filePath, content } }],
  },
  // OpenCode 2 reaches MCP tools through JavaScript.
  shell: {
    shell: (command) => ({ name: "shell", args: { command } }),
    write: (path, content) => [{ name: "write", args: { path, content } }],
    // It asks the model before its servers have started, so the model gives them some time.
    call: (name, args) => [
      { name: "shell", args: { command: "sleep 5" } },
      {
        name: "execute",
        args: { code: `return await tools.cflow.${name}(${JSON.stringify(args)});` },
      },
    ],
  },
  run_commands: {
    shell: (command) => ({ name: "run_commands", args: { commands: [command] } }),
    write: (path, content) => [{ name: "editor", args: replacement(path, content, "text") }],
  },
  run_shell_command: {
    shell: (command) => ({ name: "run_shell_command", args: { command } }),
    write: (file_path, content) => [{ name: "write_file", args: { file_path, content } }],
  },
};

const isOffered = (tools, name) => tools.some((tool) => tool.name === name);
const toolset = (tools) => TOOLSETS[Object.keys(TOOLSETS).find((name) => isOffered(tools, name))];

/** False for a side request, such as one for a title. */
export const canRunShell = (tools) => toolset(tools) !== undefined;

export function callsFor(turn, tools) {
  // Each agent puts its own prefix before the name of an MCP tool.
  const offered = (name) => tools.find((tool) => tool.name?.endsWith(name))?.name ?? name;
  const direct = (name, args) => ({ name: offered(name), args });
  const { shell, write, call = direct } = toolset(tools);
  return [
    ...Object.entries(turn.call ?? {}).flatMap(([name, args]) => call(name, args)),
    ...Object.entries(turn.write ?? {}).flatMap(([path, content]) => write(path, content)),
    ...(turn.shell ? [shell(turn.shell)] : []),
  ];
}

/** Cline ends an unattended run only at a call of this tool. */
export const lastMove = (say, tools) =>
  isOffered(tools, "submit_and_exit")
    ? { call: { name: "submit_and_exit", args: { summary: say, verified: true } } }
    : { say };
