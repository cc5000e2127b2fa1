"""The sections' data drawn with matplotlib, as SVG for the page."""
