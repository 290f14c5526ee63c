"""The scripted model under real providers' host names, behind a stand-in for the user's proxy."""

import contextlib
import io
import json
import ssl
import subprocess
from typing import NamedTuple

from websockets.extensions.permessage_deflate import ServerPerMessageDeflateFactory
from websockets.frames import Opcode
from websockets.server import ServerProtocol

from agent_box.core.settings.client_env import CA_NAMES

from .scripted_model import TOKENS_IN, TOKENS_OUT, Handler, plan, responses, scripted_model
from .web import OwnProxy, serving


class Seen(NamedTuple):
    method: str
    target: str
    headers: list[tuple[str, str]]
    body: bytes
    connection: int


class Recording(Handler):
    """Adds each request to `server.seen`, and also speaks the Responses API over a WebSocket."""

    def parse_request(self):
        self.rfile = vars(self).setdefault("stream", self.rfile)
        if not super().parse_request():
            return False
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.note(self.command, body)
        self.rfile = io.BytesIO(body)
        return True

    def handle_one_request(self):
        super().handle_one_request()
        self.rfile = vars(self).get("stream", self.rfile)

    def note(self, method, body):
        seen = Seen(method, self.path, self.headers.items(), body, self.client_address[1])
        self.server.seen.append(seen)

    def do_HEAD(self):
        self.reply(200, "text/plain", "")

    def do_GET(self):
        if not self.headers.get("Upgrade"):
            self.page()
            return
        self.close_connection = True
        socket = ServerProtocol(extensions=[ServerPerMessageDeflateFactory()], max_size=None)
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        socket.receive_data(f"{self.requestline}\r\n{head}\r\n".encode())
        socket.send_response(socket.accept(*socket.events_received()))
        history = []
        while self.wfile.write(b"".join(socket.data_to_send())) >= 0 and (
            data := self.stream.read1()
        ):
            socket.receive_data(data)
            for frame in socket.events_received():
                if frame.opcode is Opcode.TEXT:
                    self.note("MESSAGE", bytes(frame.data))
                    for event in self.respond(json.loads(frame.data), history):
                        socket.send_text(json.dumps(event).encode())

    def page(self):
        if "/domain_info" in self.path:  # Claude Code asks this before it fetches a page.
            self.reply(200, "application/json", '{"can_fetch": true}')
        elif self.path == "/page":
            self.reply(200, "text/plain", "Marmalade is made of oranges.")
        else:
            self.fail(404)

    def respond(self, body, history):
        """The server keeps the conversation, and a request has only what is new in it."""
        history[:] = [*(history if body.get("previous_response_id") else ()), *body["input"]]
        events = list(responses(plan(body | {"input": history}), body["model"]))
        if body.get("generate") is False:
            events = [events[0], events[-1]]
            events[-1]["response"]["output"] = []
        history += events[-1]["response"]["output"]
        self.server.sent.append((TOKENS_IN, TOKENS_OUT))
        return events


@contextlib.contextmanager
def provider(box, *hosts, key=None, handler=Recording):
    """A model that the box's user reaches by HTTPS as each of `hosts`. Its `proxy` is theirs."""
    certificate, secret = box.root / "authority.pem", box.root / "authority.key"
    leaf, leaf_secret = box.root / "host.pem", box.root / "host.key"
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec"]
    new += ["-pkeyopt", "ec_paramgen_curve:P-256", "-subj"]
    names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in hosts)
    signed = ["-CA", certificate, "-CAkey", secret, "-addext", "basicConstraints=CA:FALSE"]
    for command in (
        [*new, "/CN=authority", "-out", certificate, "-keyout", secret],
        [*new, "/CN=host", *signed, "-addext", names, "-out", leaf, "-keyout", leaf_secret],
    ):
        subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(leaf, leaf_secret)
    with scripted_model(handler, key) as model, serving(OwnProxy) as proxy:
        model.tls, model.seen, model.proxy = context, [], proxy
        proxy.ports = dict.fromkeys(hosts, model.server_port)
        box.env |= {name: str(certificate) for name in CA_NAMES if name != "SSL_CERT_DIR"}
        box.env["http_proxy"] = box.env["https_proxy"] = f"http://me:hunter2@{proxy.at}"
        yield model


def warnings_of(worker):
    """But for those of package registries, which some agents try and the user's proxy lacks."""
    return [it for it in worker["warnings"] if "your own proxy refused" not in it]
