"""Times one workload on LangGraph, DBOS or Temporal, each on SQLite. Needs Linux and Python 3.11.

    python peers.py PEER WORKLOAD SIZE

Prints `{"seconds": ..., "mebibytes": ...}`. Every call gets a new process and a new database under
$TMPDIR, which must be a real disk. Temporal needs its `temporal` program on PATH.

chain    SIZE steps in sequence
fanout   SIZE steps side by side, then a join
runs     SIZE runs of five steps, one after another
cold     From the start of the process, and of any server, to the end of a run of SIZE steps

The first three leave out imports, building the graph and one run to warm up.

Each peer is tuned, and keeps synchronous=FULL: LangGraph reuses one node in place of many, DBOS has
a write-ahead log, and Temporal has one too, with its task queues unthrottled.
"""

import argparse
import asyncio
import json
import operator
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TypedDict

Json = dict[str, Any]
Run = Callable[[str], Json]  # From a run's id to its last step's output
Build = Callable[[bool, int], Run]  # From whether it fans out, and its steps

DATABASE = "state.db"
SYNCHRONOUS_FULL = 2
SHORT_RUN = 5
TIMEOUT = timedelta(minutes=10)
# Without these variables, tracing and remote endpoints stay off.
VENDORS = ("LANGSMITH", "LANGCHAIN", "LANGGRAPH", "DBOS", "OTEL", "TEMPORAL")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(VENDORS)}
ENVIRONMENT |= {"LANGSMITH_TRACING": "false", "TEMPORAL_VERSION_CHECK_DISABLED": "1"}


# The worker. It imports only the peer that it runs, so that each pays for itself alone.


def step(index: int) -> Json:
    return {"i": index, "ok": True}


def langgraph(_port: int) -> Build:
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langgraph.types import Send

    class State(TypedDict):
        last: Json
        parts: Annotated[list[Json], operator.add]

    connection = sqlite3.connect(DATABASE, check_same_thread=False)
    saver = SqliteSaver(connection)
    saver.setup()
    assert connection.execute("PRAGMA synchronous").fetchone()[0] == SYNCHRONOUS_FULL

    def build(fans_out: bool, size: int) -> Run:
        graph = StateGraph(State)
        if fans_out:
            graph.add_node("join", lambda state: {"last": step(len(state["parts"]))})
            graph.add_node("step", lambda index: {"parts": [step(index)]}).add_edge("step", "join")
            graph.add_conditional_edges(START, lambda _: [Send("step", i) for i in range(size)])
        else:
            graph.add_node("step", lambda state: {"last": step(state["last"]["i"] + 1)})
            graph.add_edge(START, "step")
            graph.add_conditional_edges(
                "step", lambda state: "step" if state["last"]["i"] < size - 1 else END
            )
        app = graph.compile(checkpointer=saver)

        def run(run_id: str) -> Json:
            config = {"configurable": {"thread_id": run_id}, "recursion_limit": size + 10}
            return dict(app.invoke({"last": {"i": -1}}, config, durability="sync")["last"])

        return run

    return build


def dbos(_port: int) -> Build:
    from dbos import DBOS, SetWorkflowID

    with closing(sqlite3.connect(DATABASE)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    app = DBOS(
        config={
            "name": "peers",
            "system_database_url": f"sqlite:///{DATABASE}",
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )

    @DBOS.step()
    def one(index: int) -> Json:
        return step(index)

    @DBOS.step()
    async def one_async(index: int) -> Json:
        return step(index)

    @DBOS.workflow()
    def chain(size: int) -> Any:
        return [one(index) for index in range(size)][-1]

    @DBOS.workflow()
    async def fanout(size: int) -> Any:
        return await one_async(len(await asyncio.gather(*map(one_async, range(size)))))

    DBOS.launch()
    with app._sys_db.engine.connect() as own:
        assert own.exec_driver_sql("PRAGMA synchronous").scalar() == SYNCHRONOUS_FULL
    loop = asyncio.new_event_loop()

    def build(fans_out: bool, size: int) -> Run:
        def run(run_id: str) -> Json:
            with SetWorkflowID(run_id):
                return dict(loop.run_until_complete(fanout(size)) if fans_out else chain(size))

        return run

    return build


class Flow:
    """Temporal refuses a local class, so this one stands here and is decorated later."""

    async def run(self, fans_out: bool, size: int) -> Json:
        from temporalio import workflow

        async def one(index: int) -> Json:
            done = workflow.execute_activity("one", index, start_to_close_timeout=TIMEOUT)
            return dict(await done)

        if fans_out:
            return await one(len(await asyncio.gather(*map(one, range(size)))))
        return [await one(index) for index in range(size)][-1]


def temporal(port: int) -> Build:
    from temporalio import activity, workflow
    from temporalio.client import Client
    from temporalio.worker import Worker

    @activity.defn
    async def one(index: int) -> Json:
        return step(index)

    workflow.run(Flow.run)
    workflow.defn(sandboxed=False)(Flow)
    loop = asyncio.new_event_loop()
    client = loop.run_until_complete(Client.connect(f"127.0.0.1:{port}"))

    async def serve() -> None:
        await Worker(client, task_queue="q", workflows=[Flow], activities=[one]).run()

    worker = loop.create_task(serve())

    def build(fans_out: bool, size: int) -> Run:
        async def run(run_id: str) -> Json:
            assert not worker.done()
            await client.start_workflow("Flow", args=[fans_out, size], id=run_id, task_queue="q")
            return dict(await client.get_workflow_handle(run_id).result())

        return lambda run_id: loop.run_until_complete(run(run_id))

    return build


PEERS = {"langgraph": langgraph, "dbos": dbos, "temporal": temporal}


def peak_mebibytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def work(build: Build, workload: str, size: int) -> Json:
    fans_out = workload == "fanout"
    runs, steps = (size, SHORT_RUN) if workload == "runs" else (1, size)
    run = build(fans_out, steps)
    if workload != "cold":
        build(fans_out, SHORT_RUN)("warm-up")
    start = time.monotonic()
    for number in range(runs):
        last = run(f"{workload}-{number}")
        assert last == step(steps if fans_out else steps - 1), last
    return {"start": start, "end": time.monotonic(), "mebibytes": peak_mebibytes(os.getpid())}


# The driver


@contextmanager
def spawn(command: list[str], folder: str) -> Iterator[subprocess.Popen[str]]:
    """Runs a process for the length of the block."""
    with subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def temporal_server(folder: str) -> Iterator[tuple[int, int]]:
    """Yields the server's port and process id once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        *("temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"),
        *(f"--db-filename={DATABASE}", "--log-level=never", "--disable-config-file"),
        *("--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=FULL"),
        "--dynamic-config-value=frontend.enableServerVersionCheck=false",
        "--dynamic-config-value=history.transferProcessorMaxPollRPS=10000",
    ]

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with spawn(command, folder) as server:
        deadline = time.monotonic() + TIMEOUT.total_seconds()
        while not is_listening():
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("Temporal's server did not start")
            time.sleep(0.005)
        yield port, server.pid


def measure(peer: str, workload: str, size: int) -> Json:
    with tempfile.TemporaryDirectory(prefix="peers-") as folder, ExitStack() as processes:
        spawned = time.monotonic()  # Processes share this clock.
        port, server = 0, None
        if peer == "temporal":
            port, server = processes.enter_context(temporal_server(folder))
        command = [sys.executable, str(Path(__file__).resolve()), peer, workload, str(size)]
        worker = processes.enter_context(spawn([*command, f"--worker={port}"], folder))
        printed = worker.communicate(timeout=TIMEOUT.total_seconds())[0]
        if worker.returncode:
            sys.exit(f"{peer} failed at {workload}: {printed}")
        result = json.loads(printed.splitlines()[-1])  # Temporal's SDK logs to standard output.
        return {
            "seconds": result["end"] - (spawned if workload == "cold" else result["start"]),
            "mebibytes": result["mebibytes"] + (peak_mebibytes(server) if server else 0),
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("workload", choices=["chain", "fanout", "runs", "cold"])
    parser.add_argument("size", type=int)
    parser.add_argument("--worker", type=int, metavar="PORT", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.worker is None:
        print(json.dumps(measure(given.peer, given.workload, given.size)))
    else:
        build = PEERS[given.peer](given.worker)
        print(json.dumps(work(build, given.workload, given.size)), flush=True)
        os._exit(0)  # The peers' background threads would keep it alive.


if __name__ == "__main__":
    main()
