"""One module for each kind of page. Each yields its Markdown and its data files."""
