"""Data to HTML, SVG and downloadable figures. Every piece of a user's text is escaped on its way in."""
