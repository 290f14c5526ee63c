"""supervisord: a daemon with programs named in advance, its command line and its XML-RPC."""

import configparser
import http.client
import socket
import xmlrpc.client

from tests.support.box import eventually

from . import INSTALLED

CLIENT = INSTALLED / "debian/bin/supervisorctl"
DAEMON = INSTALLED / "debian/bin/supervisord"

# A one-off job, whose start is not held for a second to see whether it stays up.
JOB = {"autostart": "false", "autorestart": "false", "startsecs": "0"}
# Without KILL, a child that ignores SIGTERM is spared once its parent has gone.
BEST = {"stopasgroup": "true", "killasgroup": "true", "stopsignal": "KILL"}


class Supervisord:
    def __init__(self, user, programs, settings=BEST):
        """`programs` gives each name its command."""
        self.user = user
        self._config = user.root / "supervisord.conf"
        address = user.root / "supervisord.sock"
        factory = "supervisor.rpcinterface:make_main_rpcinterface"
        config = configparser.ConfigParser()
        config["supervisord"] = {"nodaemon": "true", "silent": "true", "childlogdir": user.root}
        config["unix_http_server"] = {"file": address}
        config["supervisorctl"] = {"serverurl": f"unix://{address}"}
        config["rpcinterface:supervisor"] = {"supervisor.rpcinterface_factory": factory}
        for name, command in programs.items():
            config[f"program:{name}"] = {"command": command, **JOB, **settings}
        with self._config.open("w") as file:
            config.write(file)
        self.daemon = user.background(DAEMON, "-c", self._config)
        pid_file = user.project / "supervisord.pid"  # written once it listens
        eventually(pid_file.exists)
        self.rpc = xmlrpc.client.ServerProxy("http://localhost", _Transport(address)).supervisor

    def cli(self, *args):
        return self.user.execute(CLIENT, "-c", self._config, *args)

    def start(self, name):
        self.rpc.startProcess(name, False)
        self._leave(name, "STARTING")

    def stop(self, name):
        """Returns once the process is reaped."""
        self.rpc.stopProcess(name, True)

    def run(self, name):
        self.rpc.startProcess(name, False)
        self._leave(name, "STARTING", "RUNNING")

    def _leave(self, name, *states):
        """It has no call that waits for an exit. Each request wakes its loop, so never pause."""
        while self.rpc.getProcessInfo(name)["statename"] in states:
            pass


class _Transport(xmlrpc.client.Transport):
    def __init__(self, address):
        super().__init__()
        self._http = http.client.HTTPConnection("localhost")
        self._http.auto_open = False
        self._http.sock = socket.socket(socket.AF_UNIX)
        self._http.sock.connect(str(address))

    def make_connection(self, host):
        return self._http
