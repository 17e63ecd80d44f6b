"""The home page."""

from collections.abc import Iterator

from generator.render import File, Renderer
from generator.site import Site


def home_files(site: Site, renderer: Renderer) -> Iterator[File]:
    yield renderer.page("", "home.html", "Overview")
