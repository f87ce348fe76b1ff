"""Start serving the page."""

import os
from urllib.parse import urlsplit

import gradio as gr
from gradio import networking
from starlette.middleware import Middleware

from s2s.errors import Refusal
from s2s.runs import files
from s2s.server.classroom.address import Listening
from s2s.server.classroom.key import TeacherKey
from s2s.server.lab import Lab
from s2s.ui.cache import Cache
from s2s.ui.gate import Gate
from s2s.ui.layout import build
from s2s.ui.sign_in import SignIn, key_for


def launch(
    lab: Lab, host: str | None, port: int | None, password: str, key: TeacherKey, listening: Listening
) -> gr.Blocks:
    """Serve in the background."""
    site, middleware = build(lab, key, listening), [Middleware(Gate), Middleware(Cache)]
    if password:
        middleware.insert(0, Middleware(SignIn, password, key_for(password, files.home())))
    try:
        site.blocks.launch(
            server_name=host,
            server_port=port,
            share=False,
            prevent_thread_lock=True,
            quiet=True,
            ssr_mode=False,
            mcp_server=False,
            num_workers=0,  # these would take uploads on ports of their own, past the gate
            run_history=False,
            enable_monitoring=False,
            footer_links=[],
            _frontend=False,  # or it fetches its own page, and gives up if a busy machine takes three seconds
            app_kwargs={"routes": site.routes, "middleware": middleware},
            **site.appearance,
        )
    except OSError, OverflowError:
        raise Refusal(
            "The lab cannot listen there: the port is in use, or the host is not this machine."
        ) from None
    listening.host, listening.port = site.blocks.server_name, site.blocks.server_port
    # Behind Colab's proxy the page must ignore the host that it is told. Gradio sees Colab only in a kernel.
    site.blocks.config["is_colab"] = "COLAB_RELEASE_TAG" in os.environ
    return site.blocks


def tunnel(blocks: gr.Blocks) -> str:
    """A public address. Gradio's own `share` would go on without one after a failure."""
    try:
        url = networking.setup_tunnel(blocks.server_name, blocks.server_port, blocks.share_token, None, None)
    except Exception as error:  # from a download, a request or another program: they share no narrower kind
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(".:")
        raise Refusal(
            f"Gradio's service gave no public address ({cause}): check the connection, or do not share."
        ) from None
    return urlsplit(url)._replace(scheme="https").geturl()
