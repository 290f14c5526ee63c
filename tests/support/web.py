"""Small servers on loopback: a site, and a stand-in for the user's own proxy."""

import contextlib
import http.server
import select
import socket
import threading
from urllib.parse import urlsplit


class Site(http.server.SimpleHTTPRequestHandler):
    """Serves `server.folder`, and echoes what is posted."""

    protocol_version = "HTTP/1.1"

    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.folder)

    def parse_request(self):
        parsed = super().parse_request()
        if parsed:
            self.server.seen.append((self.requestline, self.headers))
        return parsed

    def do_POST(self):
        if self.headers["Transfer-Encoding"]:
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        else:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST

    def log_message(self, *_):
        pass


class OwnProxy(Site):
    """Takes every name or `name:port` in `server.ports` to that port on loopback, and no other."""

    rbufsize = 0

    def do_CONNECT(self):
        has_own_port = self.path in self.server.ports
        self.relay(self.path if has_own_port else urlsplit(f"//{self.path}").hostname, None)

    def do_GET(self):
        url = urlsplit(self.path)
        path = self.path.removeprefix(f"http://{url.netloc}")
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        self.relay(url.hostname, f"{self.command} {path} HTTP/1.1\r\n{headers}\r\n")

    do_POST = do_PUT = do_HEAD = do_GET

    def handle_expect_100(self):
        return True

    def relay(self, name, head):
        self.close_connection = True
        if name not in self.server.ports:
            self.send_error(407)
            return
        with socket.create_connection(("127.0.0.1", self.server.ports[name])) as far:
            if head:
                far.sendall(head.encode())
            else:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            with contextlib.suppress(OSError):
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)


@contextlib.contextmanager
def serving(handler, *, folder="/nonexistent", tls=None, address=("127.0.0.1", 0), **attributes):
    with http.server.ThreadingHTTPServer(address, handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        port = server.server_port
        vars(server).update(
            attributes, folder=folder, seen=[], at=f"{address[0]}:{port}", port=port
        )
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
