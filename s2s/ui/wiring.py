"""How a handler is joined to Gradio: who is asking, what a refusal does, and which reply is the latest."""

import copy
import inspect
import itertools
import traceback
from collections import OrderedDict
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Any

import gradio as gr

from s2s.errors import Refusal
from s2s.server.lab import Lab
from s2s.server.store import visitor_of
from s2s.ui.transfers import Transfers
from s2s.views.markup import error

Widget = Any
Changes = dict[Widget, Any]  # a new value, or a `gr.update`, for each widget that changes
MOST_CHANNELS = 10_000


class Visit:
    """One request: the visitor, and what their widgets hold. Nothing in it has been checked."""

    def __init__(self, visitor: str, values: dict[Widget, Any]) -> None:
        self.visitor, self.values = visitor, values

    def __getitem__(self, widget: Widget) -> Any:
        return self.values[widget]

    def text(self, widget: Widget) -> str:
        return "" if self[widget] is None else str(self[widget])

    def texts(self, widget: Widget) -> list[str]:
        return list(dict.fromkeys(map(str, self[widget]))) if isinstance(self[widget], list) else []

    def whole(self, widget: Widget, low: int, high: int) -> int:
        """A slider's value, brought within these bounds."""
        return int(max(low, min(high, self[widget]))) if isinstance(self[widget], int | float) else low

    def then(self, changes: Changes) -> "Visit":
        """The visit as it will be once these changes are shown."""
        values = {
            w: new.get("value", self.values.get(w)) if isinstance(new, dict) else new
            for w, new in changes.items()
        }
        return Visit(self.visitor, self.values | values)


def hidden() -> Widget:
    """A value that the browser keeps for the page. It is as untrusted as any other."""
    return gr.Textbox("", visible=False)


def html(value: str = "", script: str = "", **options: Any) -> Widget:
    return gr.HTML(value, js_on_load=script, apply_default_css=False, elem_classes="view", **options)


def edited(widget: Widget) -> Any:
    """The event of a visitor's edit. A text box's `input` misses some ways of entering text."""
    return widget.change if isinstance(widget, gr.Textbox) else widget.input


def file_picker(name: str, label: str) -> tuple[Widget, str]:
    """The widget, which fires `upload`, and the browser's code that sends its file to the visitor's folder.

    Gradio's own keeps uploads in one folder for everyone, outside any visitor's quota.
    """
    markup = f'<label class="picker">{label}<input type="file" id="{name}"></label>'
    script = "element.addEventListener('change', () => trigger('upload'));"
    return html(markup, script), f"await lab.uploadChosen('{name}')"


class Page:
    def __init__(self, lab: Lab, transfers: Transfers) -> None:
        self.lab, self.transfers, self.token = lab, transfers, hidden()
        self._latest: OrderedDict[tuple[str, str], int] = OrderedDict()
        self._numbers = itertools.count()

    def on(
        self,
        name: str,
        triggers: Sequence[Callable[..., Any]],
        handler: Callable[[Visit], Any],
        inputs: Sequence[Widget],
        outputs: Sequence[Widget],
        errors: Widget,
        channel: str = "",
        browser: Mapping[Widget, str] | None = None,
    ) -> Any:
        """`handler` returns its changes, or yields them as a stream. A refusal is shown in `errors`.

        Within one channel of one page, a later request silences an earlier one, unless it is refused.
        `browser` gives JavaScript for the inputs that only the browser knows.
        """
        scripts = {self.token: "lab.token()", **(browser or {})}
        inputs, outputs = [*dict.fromkeys([*scripts, *inputs])], [*dict.fromkeys([errors, *outputs])]
        streams = inspect.isasyncgenfunction(handler)

        async def replies(request: gr.Request, *values: Any) -> AsyncIterator[Any]:
            key, number = (request.session_hash, channel or name), next(self._numbers)
            try:
                visit = Visit(visitor_of(values[0]), dict(zip(inputs, values, strict=True)))
                async with aclosing(handler(visit) if streams else _once(handler(visit))) as stream:
                    cleared = {errors: ""}
                    async for changes in stream:
                        if not self._claim(key, number):
                            yield gr.skip()  # Gradio sends a stream's last reply again when it ends
                            return
                        # Copies, since Gradio takes an update apart.
                        yield cleared | {w: copy.copy(new) for w, new in changes.items()}
                        cleared = {}
            except Refusal as refusal:
                yield {errors: error(refusal)} if self._latest.get(key, -1) <= number else gr.skip()
            except Exception as failure:
                traceback.print_exc()
                yield {
                    errors: error(f"The lab could not do that ({type(failure).__name__}); its log says why.")
                }

        async def reply(request: gr.Request, *values: Any) -> Any:
            return [each async for each in replies(request, *values)][-1]

        sent = ", ".join(scripts.get(widget, f"values[{n}]") for n, widget in enumerate(inputs))
        options = {
            "fn": replies if streams else reply,
            "inputs": inputs,
            "outputs": outputs,
            "js": f"async (...values) => [{sent}]",
            "api_name": name,
            "api_visibility": "private",  # or Gradio copies its description into every page it serves
            "trigger_mode": "multiple" if streams else "always_last",
            "concurrency_limit": None,
            "show_progress": "hidden",
            "preprocess": False,
            "postprocess": False,
        }
        return triggers[0](**options) if len(triggers) == 1 else gr.on(triggers, **options)

    def _claim(self, key: tuple[str, str], number: int) -> bool:
        if self._latest.get(key, -1) > number:
            return False
        self._latest[key] = number
        self._latest.move_to_end(key)
        if len(self._latest) > MOST_CHANNELS:
            self._latest.popitem(last=False)
        return True


async def _once(result: Any) -> AsyncGenerator[Changes, None]:
    yield await result
