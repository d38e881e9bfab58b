"""One self-contained HTML page about a memory. Enter at `page.render`."""
