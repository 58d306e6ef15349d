"""Calls every tool through the official MCP SDK. The arguments are the binary and the URL of /mcp."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

CALLS = {
    "search": ({"query": "checkout"}, "void checkout("),
    "definition": ({"target": "main.cpp:4:9"}, "4:13 method Order::add"),
    "references": ({"target": "Cart::add", "role": "call"}, "3:21 call in checkout"),
    "callers": ({"target": "Order::add"}, "4:9 in checkout: order.add(2);"),
    "hierarchy": ({"target": "Basket", "relation": "derived"}, "struct Cart"),
    "outline": ({"path": "cart.cpp"}, "function get_total"),
    "read": ({"target": "checkout"}, "4   order.add(2);"),
    "trail": ({"target": "CONFIG_DISCOUNT"}, "config DISCOUNT"),
    "history": ({"path": "cart.h"}, "Open the shop"),
    "match": ({"pattern": "$X.add(2)"}, "order.add(2);"),
    "message": ({"text": "the till holds 7 coins today"}, "in forgotten"),
    "explain": ({"what": "expansion", "target": "cart.cpp:2:1"}, "get_total"),
    "call_paths": ({"from": "checkout", "to": "Order::add"}, "checkout calls Order::add"),
    "impact": ({"revisions": "HEAD"}, "checkout"),
    "unused": ({}, "forgotten"),
}


async def check(server, mode):
    async with Client(server, mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == set(CALLS), tools
        assert all(tool.description and tool.annotations.read_only_hint for tool in tools)
        for name, (arguments, part) in CALLS.items():
            result = await client.call_tool(name, arguments)
            assert not result.is_error and part in result.content[0].text, (name, result)
        assert (await client.call_tool("read", {"path": "missing.c"})).is_error


binary, url = sys.argv[1:]
for server in [StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ)), url]:
    # With the handshake, and without it as in the newest revision of the protocol.
    for mode in ["legacy", "2026-07-28"]:
        asyncio.run(check(server, mode))
