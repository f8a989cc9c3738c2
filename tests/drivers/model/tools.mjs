// Turns a scripted turn into calls of the tools that the agent offers. Paths stay relative, so
// that they land in whichever folder the agent was started in.

function patch(path, content) {
  const lines = content === "" ? [] : content.replace(/\n$/, "").split("\n");
  const added = lines.map((line) => `+${line}\n`).join("");
  return `*** Begin Patch\n*** Add File: ${path}\n${added}*** End Patch\n`;
}

const evaluate = (tool, input) => ({
  name: "exec",
  input: `text(await tools.${tool}(${JSON.stringify(input)}));`,
});

// Keyed by the name of the shell tool, which tells the agents apart.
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
  bash: {
    shell: (command) => ({
      name: "bash",
      args: { command, description: "Run the scripted command" },
    }),
    write: (filePath, content) => [{ name: "write", args: { filePath, content } }],
  },
  run_shell_command: {
    shell: (command) => ({ name: "run_shell_command", args: { command } }),
    write: (file_path, content) => [{ name: "write_file", args: { file_path, content } }],
  },
};

const shellTool = (tools) => tools.find(({ name }) => Object.hasOwn(TOOLSETS, name));

/** False for a side request, such as one for a title. */
export const canRunShell = (tools) => shellTool(tools) !== undefined;

export function callsFor(turn, tools) {
  // Each agent puts its own prefix before the name of an MCP tool.
  const offered = (name) => tools.find((tool) => tool.name?.endsWith(name))?.name ?? name;
  const direct = (name, args) => ({ name: offered(name), args });
  const { shell, write, call = direct } = TOOLSETS[shellTool(tools).name];
  return [
    ...Object.entries(turn.call ?? {}).map(([name, args]) => call(name, args)),
    ...Object.entries(turn.write ?? {}).flatMap(([path, content]) => write(path, content)),
    ...(turn.shell ? [shell(turn.shell)] : []),
  ];
}
