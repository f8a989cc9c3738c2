"""acp_agent.py SCRIPT.json: an ACP v1 agent on stdio that does what the script says.

The script is {"log"?: PATH, "initialize"?: ACTIONS, "session"?: ACTIONS, "modes"?: [ID],
"models"?: [ID], "turns": [{"when"?: SUBSTRING, "do": ACTIONS}]}. Each prompt plays the first turn
whose `when` occurs in its text. An action {NAME: VALUE} calls `Agent.do_NAME(VALUE)`.

The log has a line {"argv", "cwd", "pid", "env"} for the start, each message as it was received,
and {"chosen": OPTION} for each request for permission.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time

SESSION = "scripted-session"
OPTIONS = ["allow_always", "allow_once", "reject_once"]
# Linux refuses to start a program with a variable much longer than this.
MAX_PROMPT_VARIABLE = 100_000
FLOOD_CHUNK = 65_536


class Answer(Exception):  # noqa: N818
    """Ends a request's actions early, with a `result` or an `error`."""

    def __init__(self, **body):
        self.body = body


def write(text):
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")


def named(key, ids):
    return [{key: each, "name": each} for each in ids]


def require_among(value, known):
    if value not in known:
        raise Answer(error={"code": -32602, "message": f"Invalid params: {value}"})


class Agent:
    def __init__(self, script):
        self.script = script
        self.requests = queue.SimpleQueue()
        self.responses = queue.SimpleQueue()
        self.cancelled = threading.Event()
        self.cwd = os.getcwd()
        self.prompt = ""
        self.result = {}
        self.cost = 0
        self.asked = 0

    def log(self, entry):
        if "log" in self.script:
            # One unbuffered write, so that agents which share a log do not mix their lines.
            with open(self.script["log"], "ab", buffering=0) as log:
                log.write(json.dumps(entry).encode() + b"\n")

    def listen(self):
        """Runs in its own thread, so that a cancellation arrives while a turn plays."""
        try:
            # The interpreter aborts if it exits while a thread is reading `sys.stdin`.
            with open(0, "rb", closefd=False) as lines:
                for line in lines:
                    self.receive(json.loads(line))
        finally:
            self.cancelled.set()
            self.requests.put(None)
            self.responses.put(None)

    def receive(self, message):
        self.log(message)
        method = message.get("method")
        if method is None:
            self.responses.put(message)
        elif method == "session/cancel":
            self.cancelled.set()
        elif "id" in message:
            if method == "session/prompt":
                self.cancelled.clear()
            self.requests.put(message)

    def serve(self):
        self.log({"argv": sys.argv, "cwd": self.cwd, "pid": os.getpid(), "env": dict(os.environ)})
        threading.Thread(target=self.listen, daemon=True).start()
        handlers = {
            "initialize": self.initialize,
            "session/new": self.new_session,
            "session/set_mode": self.set_mode,
            "session/set_config_option": self.set_config_option,
            "session/prompt": self.play_turn,
        }
        for request in iter(self.requests.get, None):
            try:
                handler = handlers.get(request["method"], self.unknown_method)
                send(id=request["id"], result=handler(request.get("params")))
            except Answer as answer:
                send(id=request["id"], **answer.body)

    def unknown_method(self, _params):
        raise Answer(error={"code": -32601, "message": "Method not found"})

    def initialize(self, _params):
        self.play(self.script.get("initialize", []))
        return {
            "protocolVersion": 1,
            "agentCapabilities": {},
            "agentInfo": {"name": "scripted", "version": "1.0.0"},
            "authMethods": [],
        }

    def new_session(self, params):
        self.cwd = params["cwd"]
        self.play(self.script.get("session", []))
        result = {"sessionId": SESSION}
        if modes := self.script.get("modes"):
            result["modes"] = {"currentModeId": modes[0], "availableModes": named("id", modes)}
        if models := self.script.get("models"):
            result["configOptions"] = [self.model_option(models[0])]
        return result

    def model_option(self, current):
        return {
            "id": "model",
            "name": "Model",
            "category": "model",
            "type": "select",
            "currentValue": current,
            "options": named("value", self.script["models"]),
        }

    def set_mode(self, params):
        require_among(params["modeId"], self.script.get("modes", []))
        return {}

    def set_config_option(self, params):
        require_among(params["configId"], ["model"])
        require_among(params["value"], self.script.get("models", []))
        return {"configOptions": [self.model_option(params["value"])]}

    def play_turn(self, params):
        self.prompt = "\n".join(block["text"] for block in params["prompt"] if "text" in block)
        self.result = {"stopReason": "end_turn"}
        for turn in self.script["turns"]:
            if turn.get("when", "") in self.prompt:
                self.play(turn["do"])
                return self.result
        raise Answer(error={"code": -32603, "message": "No turn of the script matches"})

    def play(self, actions):
        for action in actions:
            ((name, value),) = action.items()
            getattr(self, f"do_{name}")(value)

    def shell(self, command, output):
        fits = len(self.prompt.encode()) < MAX_PROMPT_VARIABLE and "\0" not in self.prompt
        return subprocess.run(
            command,
            shell=True,
            cwd=self.cwd,
            env={**os.environ, "PROMPT": self.prompt if fits else ""},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        ).stdout

    def do_update(self, update):
        send(method="session/update", params={"sessionId": SESSION, "update": update})

    def chunk(self, kind, text):
        self.do_update({"sessionUpdate": kind, "content": {"type": "text", "text": text}})

    def do_say(self, text):
        self.chunk("agent_message_chunk", text)

    def do_think(self, text):
        self.chunk("agent_thought_chunk", text)

    def do_sh(self, command):
        self.shell(command, subprocess.DEVNULL)

    def do_say_sh(self, command):
        self.do_say(self.shell(command, subprocess.PIPE).decode(errors="replace"))

    def do_ask(self, ask):
        self.asked += 1
        call = {
            "toolCallId": f"call-{self.asked}",
            "status": "pending",
            "locations": [{"path": os.path.join(self.cwd, path)} for path in ask.get("paths", [])],
            **{key: ask[key] for key in ("kind", "title", "rawInput") if key in ask},
        }
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in OPTIONS]
        params = {"sessionId": SESSION, "toolCall": call, "options": options}
        send(id=self.asked, method="session/request_permission", params=params)
        response = self.responses.get() or sys.exit()
        outcome = response.get("result", {}).get("outcome", {"outcome": "error"})
        chosen = outcome.get("optionId", outcome["outcome"])
        self.log({"chosen": chosen})
        if chosen == "cancelled":
            self.do_stop("cancelled")
        self.play(ask.get("then" if chosen in ("allow_always", "allow_once") else "else", []))

    def do_usage(self, usage):
        """As in Claude's adapter, tokens count per turn and the cost counts per session."""
        total = usage["input"] + usage["output"]
        update = {"sessionUpdate": "usage_update", "used": total, "size": 1_000_000}
        if "cost" in usage:
            self.cost += usage["cost"]
            update["cost"] = {"amount": self.cost, "currency": "USD"}
        self.do_update(update)
        tokens = {
            "inputTokens": usage["input"],
            "outputTokens": usage["output"],
            "cachedReadTokens": 0,
            "cachedWriteTokens": 0,
            "totalTokens": total,
        }
        before = self.result.get("usage", {})
        self.result["usage"] = {key: before.get(key, 0) + count for key, count in tokens.items()}

    def do_stdout(self, line):
        write(line + "\n")

    def do_stderr(self, text):
        print(text, file=sys.stderr, flush=True)

    def do_flood(self, flood):
        emit = self.do_say if flood["newlines"] else write
        for left in range(flood["bytes"], 0, -FLOOD_CHUNK):
            emit("x" * min(left, FLOOD_CHUNK))
        if not flood["newlines"]:
            write("\n")

    def do_sleep(self, seconds):
        if self.cancelled.wait(seconds):
            self.do_stop("cancelled")

    def do_hang(self, _):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        while True:
            time.sleep(60)

    def do_exit(self, code):
        sys.exit(code)

    def do_error(self, error):
        raise Answer(error=error)

    def do_stop(self, reason):
        raise Answer(result={**self.result, "stopReason": reason})


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        agent = Agent(json.load(file))
    agent.serve()
