"""A result as one HTML file that needs no network and runs no script.

A module for each kind of result fills a `page.Page` with text, tables and `plots`. Only `write`
turns those into markup, through a template that escapes every string.
"""

from plainfit.report.write import write_report

__all__ = ["write_report"]
