"""Training workers on other machines, through Dask. The pool still decides whose turn it is."""

import ipaddress
import logging
import os
import pickle
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from s2s.errors import Refusal
from s2s.runs import own_code
from s2s.server import remote
from s2s.server.executor import Done
from s2s.server.limits import Limits
from s2s.server.record import PairsFile
from s2s.server.scheduler import Job
from s2s.workers.process import Died

PATIENCE = 10  # seconds, for the scheduler to answer
INHERITED = (own_code.VARIABLE, "S2S_XLA")
MANUAL = "see docs/cluster.md"


def needs_tls(address: str) -> bool:
    """Plain TCP is refused, except on this machine. No name is looked up, since that can be forged."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme not in ("tcp", "tls") or not parts.port or not parts.hostname or "@" in address:
            raise ValueError
        if parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
    except ValueError:
        raise Refusal(f"A cluster's address is like tls://HOST:8786, not '{address}'.") from None
    here = parts.hostname == "localhost"
    with suppress(ValueError):
        here = ipaddress.ip_address(parts.hostname).is_loopback
    if parts.scheme == "tcp" and not here:
        raise Refusal(
            f"A cluster runs whatever it is sent, so one on another machine needs TLS: "
            f"give it as tls://{parts.netloc}, and {MANUAL}."
        )
    return parts.scheme == "tls"


class Cluster:
    def __init__(self, address: str, limits: Limits) -> None:
        tls = needs_tls(address)
        try:
            import dask
            import distributed
        except ImportError:
            raise Refusal("--cluster needs Dask: install the lab with its extra, as '.[cluster]'.") from None
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"})  # a slice holds weights
        self._security = distributed.Security(require_encryption=tls)
        if tls and not all(getattr(self._security, name) for name in ("tls_ca_file", "tls_client_cert")):
            raise Refusal(f"A cluster with TLS needs the authority's certificate and your own: {MANUAL}.")
        environment = {name: os.environ.get(name, "") for name in INHERITED}
        self.lab = remote.Lab(secrets.token_hex(8), remote.source_digest(), limits, environment)
        self._address, self._closed = address.rstrip("/"), False
        self.addresses: set[str] = set()  # of Dask's workers, when last asked
        try:
            self.client = self._connect()
        except OSError as error:
            cause = error.__cause__ or error
            raise Refusal(f"The cluster at {address} cannot be used ({cause}): {MANUAL}.") from None

    def _connect(self) -> Any:
        from distributed import Client

        return Client(self._address, security=self._security, timeout=PATIENCE, set_as_default=False)

    def look(self) -> set[str]:
        """Workers come and go, and a scheduler may be started again."""
        try:
            if self.client.status == "closed" and not self._closed:
                self.client = self._connect()
            self.addresses = set(self.client.nthreads())
        except Exception:  # a client that has lost its scheduler fails in many ways
            self.addresses = set()
        return self.addresses

    def close(self) -> None:
        self._closed = True
        self.client.close()


class Remote:
    """One of Dask's workers. It is only preferred, for what it has compiled: Dask may use another."""

    def __init__(self, cluster: Cluster, address: str) -> None:
        self._cluster, self._address, self._ended = cluster, address, False

    @property
    def alive(self) -> bool:
        return not self._ended and self._address in self._cluster.addresses

    def start(self, warm_up: Job) -> None:
        self._warm_up = remote.Call.of(warm_up)
        if isinstance(refusal := self.run(warm_up).outcome, Refusal):
            raise Died(refusal)

    def run(self, job: Job) -> Done:
        """Files are sent only to a worker that says that it lacks them."""
        call = remote.Call.of(job)
        if not (done := self._send(call, None)):
            contents = {}
            for path in (path for file in call.files for path in file.paths):
                with suppress(OSError):  # the job then says that it is gone
                    contents[path.name] = path.read_bytes()
            done = self._send(call, contents)
        if isinstance(done.outcome, PairsFile):
            return done._replace(outcome=done.outcome.moved_to(call.files[0].path.parent))
        return done

    def end(self) -> None:
        if self.alive:
            self._ended = True
            with suppress(Exception):  # it has gone by itself
                self._cluster.client.run(remote.leave, self._cluster.lab.id, workers=[self._address])

    def _send(self, call: remote.Call, contents: Mapping[str, bytes] | None) -> Any:
        # As bytes, or Dask would walk through every run in search of tasks.
        request = pickle.dumps((self._cluster.lab, self._warm_up, call, contents))
        try:
            future = self._cluster.client.submit(
                remote.take_turn, request, workers=[self._address], allow_other_workers=True, pure=False
            )
            return pickle.loads(future.result())
        except Died:
            raise
        except Exception as error:  # Dask has given up, or cannot be reached
            if self.alive:
                logging.warning("The cluster's worker at %s failed: %r", self._address, error)
            raise Died from error
