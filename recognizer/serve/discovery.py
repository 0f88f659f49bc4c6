"""Announcing the Wyoming service by zeroconf, which is how Home Assistant finds one."""

import logging
import socket
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.util import find_spec
from ipaddress import ip_address

logger = logging.getLogger(__name__)

SERVICE_TYPE = "_wyoming._tcp.local."
_MDNS = ("224.0.0.251", 5353)


@asynccontextmanager
async def announced(listener: socket.socket, program: str) -> AsyncIterator[None]:
    """It is withdrawn on leaving. A failure is only a warning, since the address still works."""
    async with AsyncExitStack() as stack:
        if cause := await _announce(listener, program, stack):
            logger.warning("Home Assistant must be given the address by hand: %s", cause)
        yield


async def _announce(listener: socket.socket, program: str, stack: AsyncExitStack) -> str | None:
    """Gives the cause if it fails."""
    if not find_spec("zeroconf"):
        return "zeroconf is missing; pip install zeroconf"
    from zeroconf import Error, ServiceInfo
    from zeroconf.asyncio import AsyncZeroconf

    if listener.family != socket.AF_INET:
        return "only an IPv4 address is announced"
    host, port = listener.getsockname()
    if not (addresses := _own_addresses() if ip_address(host).is_unspecified else [host]):
        return "this machine is on no network"
    # Home Assistant knows a service by its name, so that must outlast a restart.
    name = f"{program}-{uuid.getnode():012x}-{port}.{SERVICE_TYPE}"
    service = ServiceInfo(SERVICE_TYPE, name, port, parsed_addresses=addresses)
    try:
        responder = await stack.enter_async_context(AsyncZeroconf(addresses))
        await responder.async_register_service(service, allow_name_change=True)
    except (OSError, Error) as error:
        return f"zeroconf failed: {error!r}"
    return None


def _own_addresses() -> list[str]:
    """The one that multicast leaves from, and not a container's bridge. With no route, all."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(_MDNS)  # sends nothing
        return [probe.getsockname()[0]]
    import ifaddr

    own = [str(each.ip) for card in ifaddr.get_adapters() for each in card.ips if each.is_IPv4]
    return [each for each in own if not ip_address(each).is_loopback]
