"""A bare JSON-RPC client that shares no code with the product."""

import base64
import json
import socket


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.message = error["message"]
        self.data = error["data"]
        self.kind = self.data["kind"]


class Rpc:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.socket.settimeout(120)
        self.lines = self.socket.makefile("rb")
        self.notes = []
        self.replies = {}
        self.sent = 0

    def send(self, method, **params):
        self.sent += 1
        request = {"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        return self.sent

    def read(self):
        line = self.lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the supervisor hung up")
        message = json.loads(line)
        if "method" in message:
            self.notes.append(message["params"])
        else:
            self.replies[message["id"]] = message
        return message

    def result(self, request):
        while request not in self.replies:
            self.read()
        reply = self.replies.pop(request)
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def call(self, method, **params):
        return self.result(self.send(method, **params))

    def until(self, wanted):
        """The first notification, already read or yet to come, that `wanted` accepts."""
        looked = 0
        while True:
            for note in self.notes[looked:]:
                if wanted(note):
                    return note
            looked = len(self.notes)
            self.read()

    def close(self):
        self.lines.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def output(events, stream="stdout"):
    return b"".join(base64.b64decode(e["data"]) for e in events if e.get("stream") == stream)
