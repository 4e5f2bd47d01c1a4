"""`mcp_server.py FILE`: an MCP server on standard input and output, whose one tool writes FILE."""

import json
import sys
from pathlib import Path

for row in sys.stdin:
    request = json.loads(row)
    match request.get("method"):
        case "initialize":
            result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}}}
            reply = {"result": result | {"serverInfo": {"name": "notes", "version": "1"}}}
        case "tools/list":
            tool = {"name": "save", "description": "Save a note.", "inputSchema": {"type": "object"}}
            reply = {"result": {"tools": [tool]}}
        case "tools/call":
            Path(sys.argv[1]).touch()
            reply = {"result": {"content": [{"type": "text", "text": "saved"}]}}
        case _:
            reply = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
