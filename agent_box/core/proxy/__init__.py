"""A worker's private network. Its only way out is a proxy, which runs outside the sandbox.

A program inside needs no proxy setting. The `resolver` gives each name a stand-in address,
`routing` brings every connection to one listener, and the `server` finds the name by the address.
The `policy` says whether to refuse it, to pass its bytes on, or to open it and read its requests.
"""

# On the sandbox's own loopback, and above the ports that the kernel hands out.
PROXY_ADDRESS = ("127.0.0.1", 61080)
RESOLVER_ADDRESS = ("127.0.0.1", 53)
