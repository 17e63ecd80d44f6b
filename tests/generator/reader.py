"""What a reader sees on an open page."""

from playwright.sync_api import expect

METHODS = ".sb-panel:visible tbody.sb-methods tr"


def names(page):
    return page.locator(f"{METHODS} .sb-who").all_text_contents()


def column(page, key):
    """The open table's values under a heading, with None for a gap."""
    at = page.locator(f'.sb-panel:visible th[data-key="{key}"]').evaluate("th => th.cellIndex")
    cells = page.locator(METHODS).evaluate_all(f"rows => rows.map(r => r.cells[{at}].innerText)")
    return [None if text.strip() in ("", "–") else float(text.split()[0]) for text in cells]


def sort_by(page, key):
    page.locator(f'.sb-panel:visible th[data-key="{key}"] button').click()


def tab(page, group, name):
    return page.get_by_role("group", name=group, exact=True).get_by_role("link", name=name)


def drawn(plot, scheme="default"):
    plot.scroll_into_view_if_needed()
    expect(plot).to_have_attribute("data-drawn", scheme, timeout=30_000)
    return plot


def plot(page, name):
    return drawn(page.locator(f'[data-figure="{name}"]:visible .sb-plot'))
