"""Start serving the page."""

import os

from starlette.middleware import Middleware

from s2s.errors import Refusal
from s2s.server.lab import Lab
from s2s.ui.gate import Gate
from s2s.ui.layout import build

STREAMS_AT_ONCE = 2000  # Gradio counts a waiting stream as a thread, though it uses none
PAGES_REMEMBERED = 320  # Gradio keeps a copy of the page for each; the lab needs nothing from it


def launch(lab: Lab, host: str | None, port: int | None) -> str:
    """Serve in the background, and give the address."""
    site = build(lab)
    gate = Middleware(Gate, password=os.environ.get("S2S_PASSWORD", ""))
    try:
        _, address, _ = site.blocks.launch(
            server_name=host,
            server_port=port,
            share=False,
            prevent_thread_lock=True,
            quiet=True,
            ssr_mode=False,
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=[],
            max_threads=STREAMS_AT_ONCE,
            state_session_capacity=PAGES_REMEMBERED,
            app_kwargs={"routes": site.routes, "middleware": [gate]},
            **site.appearance,
        )
    except (OSError, OverflowError):
        raise Refusal(
            "The lab cannot listen there: the port is in use, or the host is not this machine."
        ) from None
    return address
