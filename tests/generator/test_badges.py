"""Badges, on a board whose places follow from how many answers are right."""

import shutil
from xml.etree import ElementTree

import markdown
import pytest

from tests.commands import run
from tests.generator.challenge import FINAL, declare, enter, make_challenge
from tests.generator.reader import assert_accessible
from tests.run.lab import configure, edit, set_clock

pytestmark = pytest.mark.xdist_group("badges")

TITLE = "The ]( <b>&amp; *Cup* `x` \ufffe\x07\n[a](javascript:1)"
SHOWN = "The ]( <b>&amp; *Cup* `x` [a](javascript:1)"
LIVE, FROZEN = "cup.quiz.default.test", "cup.quiz.default.test.final.spring"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = make_challenge(tmp_path_factory.mktemp("badges"))
    declare(root, "cup", title=TITLE)
    run("build", board=root)
    return root / "site"


def texts(site, method, name, owner=None):
    path = site / "badges" / (owner or f"owner-{method}") / method / f"{name}.svg"
    image = ElementTree.parse(path).getroot()
    tags = [element.tag.partition("}")[2] for element in image.iter()]
    assert tags == ["svg", "title", "rect", "path", "g", "text", "text"]
    return [element.text for element in image.findall(".//{*}text")]


def test_a_badge_names_its_place_and_its_part(site):
    # Live, the prober leads. In the final ranking, m0 is ahead of cheat, m1, hostile and tardy.
    assert texts(site, "prober", LIVE)[1].startswith("1 of ")
    assert texts(site, "m0", LIVE) == [f"{SHOWN} · Quiz · Test", "2 of 5 · live"]
    assert texts(site, "m0", FROZEN)[1] == "1 of 6 · final: spring"
    assert texts(site, "hostile", FROZEN)[1] == "4 of 6 · final: spring"
    assert texts(site, "crammer", "open.quiz.default.val")[1] == "1 of 2 · open split"


def test_no_badge_claims_a_place_that_is_lost(site, tmp_path, monkeypatch):
    board = shutil.copytree(site.parent, tmp_path / "b")
    set_clock(monkeypatch, "2026-03-04T09:00")
    for method in ("m0", "m1"):
        shutil.rmtree(board / "submissions" / method)
    enter(board, "m1", 79, 0, owner="newcomer")
    configure(board, barred=[{"owner": "owner-prober", "reason": "Probed."}])
    lost = {"m0": "withdrawn", "m1": "withdrawn", "prober": "barred", "cheat": "disqualified"}
    for commands in (["build"], ["score", "build"]):
        for command in commands:
            run(command, board=board)
        for method, said in lost.items():
            owner = "eve" if method == "cheat" else None
            for name in (LIVE, FROZEN):
                assert texts(board / "site", method, name, owner)[1] == said
    assert texts(board / "site", "m1", LIVE, "newcomer")[1].startswith("1 of ")
    assert "sb-place" not in (board / "site/method/cheat/index.html").read_text()


def test_an_edited_ledger_cannot_name_a_file(site, tmp_path):
    board = shutil.copytree(site.parent, tmp_path / "b", ignore=shutil.ignore_patterns("site"))
    edit(board / "results/cup/quiz/default.ledger.json", '"owner-m0"', '"../../../../../out"')
    run("build", "--sources", board=board)
    assert not list(tmp_path.rglob("out"))


def test_the_page_shows_them_with_markdown_that_keeps_text_as_text(visit):
    with visit("method/m0/") as page:
        page.get_by_text("Badges for your README").click()
        badge = page.locator(f'img[src$="{LIVE}.svg"]')
        badge.scroll_into_view_if_needed()
        page.wait_for_function("image => image.naturalWidth > 100", arg=badge.element_handle())
        sources = [page.locator(f'img[src$="{n}.svg"] + code').inner_text() for n in (LIVE, FROZEN)]
        assert_accessible(page)
    live, frozen = (ElementTree.fromstring(markdown.markdown(text)) for text in sources)
    assert [element.tag for element in live.iter()] == ["p", "a", "img"]
    assert live[0][0].attrib == {
        "alt": f"{SHOWN} · Quiz · Test",
        "src": f"https://example.org/board/badges/owner-m0/m0/{LIVE}.svg",
    }
    assert frozen[0].get("href").startswith(f"https://example.org/board/{FINAL}")
