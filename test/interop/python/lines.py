"""The pipe to the test. ../support/drivers.js describes the calls."""

import json
import logging
import multiprocessing
import os
import sys
import threading

_out = sys.stdout
_lock = threading.Lock()
# Whatever the SDK prints must stay out of the replies.
sys.stdout = sys.stderr
logging.basicConfig(level=os.environ.get("INTEROP_SDK_LOG", "critical").upper())


def _send(**message):
    with _lock:
        print(json.dumps(message), file=_out, flush=True)


def tell(listener, event):
    _send(listener=listener, event=event)


def serve(client_class, finish=lambda result: result):
    """Answers each call with the method of that name. `finish` waits for what the method returns."""
    clients = {}
    for line in sys.stdin:
        call = json.loads(line)
        try:
            method = getattr(clients.setdefault(call["target"], client_class()), call["method"])
            _send(id=call["id"], result=finish(method(**call["args"])))
        except Exception as error:
            _send(id=call["id"], error=f"{type(error).__name__}: {error}")
    # The SDK's threads and child processes would keep running.
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(0)
