"""Where students can reach the lab."""

import contextlib
import ipaddress
import os
import re
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil

# Of containers, virtual machines and VPNs, which the room's phones are seldom on.
_VIRTUAL = re.compile(
    "docker|br-|bridge|veth|virbr|vmnet|vmware|vbox|virtual|u?tun|tap|wg|tailscale|zt", re.I
)


@dataclass
class Listening:
    """Filled in once the server has started."""

    host: str = ""
    port: int = 0
    public_url: str = ""
    password: bool = False

    @property
    def everywhere(self) -> bool:
        return self.host.strip("[]") in ("0.0.0.0", "::")

    def addresses(self, teachers: str) -> list[str]:
        """The likeliest first, and none if only this machine can reach the lab.

        `teachers` is where the teacher's browser found it, which is all that is known of a proxy.
        """
        known = [self.public_url, f"https://{space}" if (space := os.environ.get("SPACE_HOST")) else ""]
        with contextlib.suppress(ValueError):
            parts = urlsplit(teachers)
            if parts.scheme in ("http", "https") and parts.hostname and _is_for_others(parts.hostname):
                known.append(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
        host = self.host.strip("[]")
        hosts = _own_addresses() if self.everywhere else [host] * _is_for_others(host)
        known += [f"http://{f'[{each}]' if ':' in each else each}:{self.port}" for each in hosts]
        return list(dict.fromkeys(each.rstrip("/") for each in known if each))


def _is_for_others(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] != "localhost"
    return not (address.is_loopback or address.is_unspecified or address.is_link_local)


def _own_addresses() -> list[str]:
    states = psutil.net_if_stats()
    found = [
        (bool(_VIRTUAL.match(name)), each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if each.family == socket.AF_INET and name in states and states[name].isup
    ]
    return [address for _, address in sorted(found, key=lambda each: each[0]) if _is_for_others(address)]
