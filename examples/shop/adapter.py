#!/usr/bin/env python3
"""Lets `trawl test` drive shop.c, built as a shared library: adapter.py LIBRARY [--bug]."""

import ctypes
import json
import os
import sys
from collections import deque

shop = ctypes.CDLL(sys.argv[1])
shop.shop_handle.restype = ctypes.c_char_p
outputs: deque[str] = deque()
# With --protocol-fds, standard input and output are free for prints and debuggers.
requests = open(int(os.environ.get("TRAWL_REQUEST_FD", 0)), encoding="utf-8")
replies = open(int(os.environ.get("TRAWL_REPLY_FD", 1)), "w", encoding="utf-8")

for line in requests:
    request = json.loads(line)
    op = request["op"]
    reply: dict[str, object] = {"ok": True}
    if op == "reset":
        shop.shop_open("--bug" in sys.argv)
        outputs.clear()
    elif op in ("input", "observe") and outputs:
        reply = {"out": outputs.popleft()}
    elif op == "input":
        if answer := shop.shop_handle(request["label"].encode()):
            outputs.append(answer.decode())
    elif op == "observe":
        reply = {"quiet": True}  # the shop never speaks unasked, so there is no need to wait
    elif op == "state":
        reply = {"state": {"stock": shop.shop_stock()}}
    elif op not in ("hello", "quit"):
        reply = {"error": f"unknown request {op}"}
    print(json.dumps(reply), file=replies, flush=True)
