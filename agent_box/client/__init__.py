"""Drive the supervisor from Python: `Client` blocks, `AsyncClient` runs on anyio."""

from agent_box_protocol.errors import BoxError

from .blocking import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .asynchronous import AsyncClient

__all__ = ["AsyncClient", "BoxError", "Client"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # The command line uses `Client`, and cannot afford to import anyio.
        if name != "AsyncClient":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .asynchronous import AsyncClient

        return AsyncClient
