import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const REPOSITORY = resolve(import.meta.dirname, "../../../../..");

function cliPath(): string {
  const path = process.env.CFLOW_CLI;
  if (!path) throw new Error("Set CFLOW_CLI to the path of cflow-cli.");
  return resolve(path);
}

/** An empty project folder with a home of its own, and the real server in it. */
export class Project {
  private readonly base = mkdtempSync(join(tmpdir(), "cflow-web-"));
  readonly root = join(this.base, "shop");
  private server?: ChildProcess;

  // No agent of this machine is found: the PATH has the system's programs only.
  private readonly env = {
    PATH: "/usr/bin:/bin",
    HOME: join(this.base, "home"),
    CFLOW_HOME: join(this.base, "cflow"),
    XDG_CONFIG_HOME: join(this.base, "config"),
    CFLOW_WEB_DIR: process.env.CFLOW_WEB_DIR,
    CFLOW_NO_OPEN: "1",
    PORT: "0",
  };

  constructor() {
    for (const folder of [this.root, this.env.HOME]) mkdirSync(folder);
  }

  write(name: string, text: string): string {
    const path = resolve(this.root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  read(name: string): string {
    return readFileSync(join(this.root, name), "utf8");
  }

  /** Runs `cflow-cli`, and gives the JSON that it prints. */
  cli(...args: string[]): Record<string, unknown> {
    const { stdout, error } = spawnSync(cliPath(), args, {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      maxBuffer: Infinity,
    });
    if (error) throw error;
    return JSON.parse(stdout);
  }

  /** Starts `cflow-cli`, and does not wait for it. */
  start(...args: string[]): ChildProcess {
    return spawn(cliPath(), args, { cwd: this.root, env: this.env, stdio: "ignore" });
  }

  /** Installs an agent that gives the first answer whose `when` is in its prompt. */
  scriptAgent(answers: { when?: string; say: object }[]) {
    const turns = answers.map(({ when, say }) => ({ when, do: [{ say: JSON.stringify(say) }] }));
    const script = this.write("../script.json", JSON.stringify({ turns }));
    const python = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], {
      encoding: "utf8",
    }).stdout.trim();
    const manifest = {
      schemaVersion: 1,
      id: "scripted",
      name: "Scripted",
      backend: "acp",
      command: python,
      args: [join(REPOSITORY, "tests/drivers/acp_agent.py"), script],
    };
    this.write("../config/cflow/agents.d/scripted.json", JSON.stringify(manifest));
  }

  /** Starts the server, and gives the link that it prints. */
  async serve(): Promise<string> {
    const server = spawn(cliPath(), ["serve"], {
      cwd: this.root,
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.server = server;
    await once(server, "spawn");
    for await (const line of createInterface(server.stdout)) {
      const link = /http:\/\/\S+token=[\w-]+/.exec(line);
      if (link) return link[0];
    }
    throw new Error("The server ended without printing its link.");
  }

  /** Ends the server as a crash would. */
  async kill() {
    if (this.server?.kill("SIGKILL")) await once(this.server, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.base, { recursive: true, force: true, maxRetries: 3 });
  }
}
