"""mcp_client.py SERVER MODE PLAN: drives SERVER, a program or a URL, with the Python `mcp` package.

PLAN is a JSON object. Each of its `steps` is a tool call `[name, arguments]` or a shell script.
If it has `person`, the client offers elicitation, and that is the person's reply. What happened is
printed as one JSON object.
"""

import asyncio
import json
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

server, mode, plan = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
seen = {"results": [], "progress": [], "questions": []}


async def on_progress(_progress, _total, message):
    seen["progress"].append(message)


async def on_question(_context, request):
    seen["questions"].append(request.message)
    return ElicitResult(**plan["person"])


async def main():
    is_url = server.startswith("http://")
    target = server if is_url else StdioServerParameters(command=server, env=dict(os.environ))
    ask = on_question if "person" in plan else None
    async with Client(target, mode=mode, elicitation_callback=ask) as client:
        seen["protocol"] = client.protocol_version
        tools = (await client.list_tools()).tools
        seen["tools"] = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
        for step in plan["steps"]:
            if isinstance(step, str):
                subprocess.run(step, shell=True, check=True)
            else:
                result = await client.call_tool(*step, progress_callback=on_progress)
                seen["results"].append(result.model_dump(by_alias=True, exclude_none=True))
    print(json.dumps(seen))


asyncio.run(main())
