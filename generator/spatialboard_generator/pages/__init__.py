"""A module a kind of page. Each yields its Markdown and the data files that go with it."""
