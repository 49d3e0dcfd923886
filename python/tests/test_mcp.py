"""`sluice mcp` with the protocol's official client."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent

from sluice_sast import find_binary

FLAW = "import os\nfrom flask import request\ndef run():\n    os.system(request.args['c'])\n"


def text(result: CallToolResult) -> str:
    (content,) = result.content
    assert isinstance(content, TextContent)
    return content.text


async def check_own_work(client: Client, project: Path) -> None:
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["scan", "review", "context", "explain"]
    assert all(tool.annotations and tool.annotations.read_only_hint for tool in tools)

    (project / "new.py").write_text(FLAW)
    scan, review = await asyncio.gather(client.call_tool("scan"), client.call_tool("review"))
    (finding,) = review.structured_content["findings"]
    assert len(scan.structured_content["findings"]) > 1
    place = {key: finding["location"][key] for key in ("path", "line")}
    assert place == {"path": "new.py", "line": 4}
    assert "os.system" in text(await client.call_tool("context", place))
    assert "CWE-78" in text(await client.call_tool("explain", {"rule": finding["rule"]}))
    assert (await client.call_tool("scan", {"paths": [".."]})).is_error

    (project / "new.py").write_text(FLAW.replace("request.args['c']", "'uptime'"))
    assert (await client.call_tool("review")).structured_content["findings"] == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_finds_judges_and_fixes_its_own_flaw(shop: Path, mode: str) -> None:
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgSign=no"]
    for line in ("init --initial-branch=main", "add --all", "commit --message=a --no-verify"):
        subprocess.run([*git, *line.split()], cwd=shop, check=True)
    server = StdioServerParameters(
        command=str(find_binary()),
        args=["mcp", str(shop)],
        env={"SLUICE_CACHE_DIR": os.environ["SLUICE_CACHE_DIR"]},
    )

    async def session() -> None:
        async with Client(server, mode=mode) as client:
            await check_own_work(client, shop)

    asyncio.run(session())
