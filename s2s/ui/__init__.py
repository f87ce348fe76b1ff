"""The Gradio page: one builder a tab. Handlers read the widgets, ask the lab, and return a view."""
