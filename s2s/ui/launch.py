"""Start serving the page."""

import os
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from s2s.errors import Refusal
from s2s.server.lab import Lab
from s2s.ui.gate import Gate
from s2s.ui.layout import build
from s2s.ui.transfers import Transfers

HERE = Path(__file__).parent
STREAMS_AT_ONCE = 2000  # Gradio counts a waiting stream as a thread, though it uses none
PAGES_REMEMBERED = 320  # Gradio keeps a copy of the page for each; the lab needs nothing from it


def launch(lab: Lab, host: str | None, port: int | None) -> str:
    """Serve in the background, and give the address."""
    transfers = Transfers(lab)
    theme = gr.themes.Default(
        primary_hue="blue",
        spacing_size="sm",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "Consolas", "monospace"],
    ).set(
        button_primary_background_fill="#0b66b1",
        button_primary_background_fill_hover="#09548f",
        body_text_color_subdued="#5b6270",
    )
    gate = Middleware(Gate, password=os.environ.get("S2S_PASSWORD", ""))
    try:
        _, address, _ = build(lab, transfers).launch(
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
            theme=theme,
            css_paths=[HERE / "page.css", HERE / "views.css"],
            head=f"<script>{(HERE / 'page.js').read_text('utf-8')}</script>",
            app_kwargs={"routes": transfers.routes, "middleware": [gate]},
        )
    except (OSError, OverflowError):
        raise Refusal(
            "The lab cannot listen there: the port is in use, or the host is not this machine."
        ) from None
    return address
