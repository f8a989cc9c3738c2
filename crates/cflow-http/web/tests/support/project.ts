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
  readonly root: string;
  readonly env;
  private server?: ChildProcess;

  constructor(
    name = "shop",
    private readonly base = mkdtempSync(join(tmpdir(), "cflow-web-")),
  ) {
    this.root = join(base, name);
    // No agent of this machine is found: the PATH has the system's programs only.
    this.env = {
      PATH: "/usr/bin:/bin",
      HOME: join(base, "home"),
      CFLOW_HOME: join(base, "cflow"),
      XDG_CONFIG_HOME: join(base, "config"),
      CFLOW_WEB_DIR: process.env.CFLOW_WEB_DIR,
      CFLOW_NO_OPEN: "1",
      PORT: "0",
      TZ: "UTC",
    };
    for (const folder of [this.root, this.env.HOME]) mkdirSync(folder, { recursive: true });
  }

  /** Another project with the same home. It is removed with this one. */
  neighbour(name: string): Project {
    return new Project(name, this.base);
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

  /** Installs an agent that gives the first answer whose `when` is in its prompt, after the actions `first`. */
  scriptAgent(answers: { when?: string; first?: object[]; say: object }[]) {
    const turns = answers.map(({ when, first = [], say }) => ({
      when,
      do: [...first, { say: JSON.stringify(say) }],
    }));
    const script = this.write(
      "../script.json",
      JSON.stringify({ turns, log: this.write("../agent/log", "") }),
    );
    const python = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], {
      encoding: "utf8",
    }).stdout.trim();
    const manifest = {
      schemaVersion: 1,
      id: "scripted",
      name: "Scripted",
      backend: "acp",
      statePaths: [join(this.base, "agent")],
      signIn: "Run `scripted login`.",
      command: python,
      args: [join(REPOSITORY, "tests/drivers/acp_agent.py"), script],
    };
    this.write("../config/cflow/agents.d/scripted.json", JSON.stringify(manifest));
  }

  /** The id of each process in which the scripted agent was started. */
  agentProcesses(): number[] {
    return [...this.read("../agent/log").matchAll(/"pid": (\d+)/g)].map(([, pid]) => Number(pid));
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
      if (!link) continue;
      // A restart keeps the address, and with it what the browser has stored.
      this.env.PORT = new URL(link[0]).port;
      return link[0];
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
