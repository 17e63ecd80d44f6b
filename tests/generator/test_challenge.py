"""A challenge's pages: its parts, phases, rulings and final ranking."""

import json
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.boards import new_board, snapshot
from tests.commands import run, table
from tests.generator.challenge import FINAL, REASON, add_quiz, declare, enter, make_challenge
from tests.generator.field import HOSTILE_NAME
from tests.generator.reader import (
    INJECTED,
    assert_accessible,
    assert_links_lead_somewhere,
    column,
    names,
    plot,
    text_of,
)
from tests.run.lab import configure, git, set_clock, under_git

pytestmark = pytest.mark.xdist_group("challenge")

QUIZ = "benchmarks/cup/quiz/"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = make_challenge(tmp_path_factory.mktemp("challenge"))
    run("build", board=root)
    return root / "site"


@pytest.fixture
def board(site, tmp_path, monkeypatch):
    """A copy to change, on a day after the final ranking."""
    copy = shutil.copytree(site.parent, tmp_path / "b", ignore=shutil.ignore_patterns("site"))
    set_clock(monkeypatch, "2026-03-04T09:00")
    return copy


def built(board):
    run("build", board=board)
    return board / "site"


def test_every_link_leads_somewhere_and_the_final_ranking_is_linked(site):
    assert_links_lead_somewhere(site)
    for address in ("", "benchmarks/cup", QUIZ, "method/m0", "submit"):
        assert FINAL in (site / address / "index.html").read_text("utf-8")


def test_a_live_table_counts_its_own_items_and_other_splits_say_what_they_are(site):
    page = text_of(site, QUIZ)
    assert "Scored on 80 live items, of 200 in the split." in page
    assert "Held out whole." in page and "No results" not in page
    assert "The truth of this split is published. " in page and " 30 items." in page
    assert "Sampling of" not in text_of(site, "benchmarks/cup/tape/tables")
    assert "Sampling of" in text_of(site, f"{FINAL}tables")
    guide = text_of(site, "submit")
    assert "spatialboard evaluate answers.csv --task cup/quiz" in guide and "final: true" in guide


def test_a_perfect_score_on_the_open_split_leads_nothing(site):
    assert "crammer 100.00" not in text_of(site, "") + text_of(site, "benchmarks/open")
    assert "Test · live part Accuracy ↑ Simulated 0 75.00" in text_of(site, "benchmarks/open")
    summary = pd.read_csv(site / "benchmarks/open/summary.default.csv")
    assert summary.query("metric == 'mean_rank'").set_index("method").value.to_dict() == {
        "m0": 1,
        "crammer": 2,
    }
    assert not list(site.glob("benchmarks/*/quiz/plots/*against*"))
    assert re.search(r"owner-crammer 1 2\b", text_of(site, "methods")), "its best place is 2"


def test_the_final_ranking_sets_live_against_final(visit):
    with visit(f"{FINAL}?table=quiz/default/test") as page:
        ranking, against = page.locator("table:visible").all()
        assert ranking.locator(".sb-methods .sb-who").all_text_contents() == [
            *("Simulated 0", "Cheat", "Simulated 1", HOSTILE_NAME, "Tardy", "Prober")
        ]
        prober = against.locator("[data-id=prober] td").all_inner_texts()
        assert [cell.split()[0] for cell in prober] == ["6", "25.00", "100.00", "-75.00", "1"]
        expect(against.locator("[data-id=tardy] td").nth(2)).to_have_text("–")
        expect(plot(page, "against-live")).to_contain_text("Prober")
        main = page.get_by_role("main")
        expect(main).to_contain_text("Prober lost most, from 100.00 % to 25.00 %.")
        expect(main).to_contain_text("120 items in the final part")
        expect(main).to_contain_text("came before the deadline: Tardy.")
        expect(ranking.locator("[data-id=cheat] th")).to_have_text("Cheat later disqualified eve")
        expect(main).to_contain_text(REASON)
        expect(page.locator(INJECTED)).to_have_count(0)
        page.get_by_role("combobox", name="Table").select_option("tape/estimation/normal")
        page.locator('[data-figure="intrinsics"]:visible').get_by_text("Numbers").click()
        expect(page.locator("h2:visible", has_text="With the true intr").first).to_be_in_viewport()


def test_a_final_rankings_downloads_and_citation(site):
    options = ("--final", "spring", "--split", "test", "--format", "latex")
    printed = run("table", "cup/quiz", *options, board=site.parent).out
    assert (site / FINAL / "quiz.default.test.tex").read_text("utf-8") == printed
    both = pd.read_csv(site / FINAL / "quiz.default.test.against-live.csv")
    assert set(both.state) == {"final ranking spring of 2026-03-03"}
    prober = both.query("method == 'prober' and metric == 'accuracy'")
    assert dict(zip(prober.slice, prober.value, strict=True)) == {
        "part=live": 100,
        "part=final": 25,
    }
    citation = (site / FINAL / "citation.bib").read_text("utf-8")
    assert f"url = {{https://example.org/board/{FINAL}}}" in citation
    assert citation.count("{") == citation.count("}"), "its title has a lone brace"


@pytest.mark.parametrize(
    ("moment", "phase"),
    [
        ("2026-02-14T09:59:00Z", "Upcoming"),
        ("2026-02-14T10:00:00Z", "Running"),
        ("2026-07-01T12:00:00Z", "Closed"),
    ],
)
def test_the_phase_follows_the_readers_clock(visit, moment, phase):
    with visit("benchmarks/open/") as page:
        page.clock.set_fixed_time(moment)
        page.reload()
        expect(page.locator("[data-phase]:visible .sb-badge")).to_have_text([phase])


def test_the_deadline_passes_on_an_open_page_and_is_given_in_local_time(visit):
    with visit("submit/?task=open/quiz/default", timezone_id="Asia/Tokyo") as page:
        page.clock.install(time="2026-07-01T11:58:00Z")
        page.reload()
        status = page.locator(".sb-challenge:visible")
        expect(status).to_contain_text(re.compile(r"2026-07-01 12:00\sUTC, or .*1 Jul 2026.*21:00"))
        expect(status.locator(".sb-badge:visible")).to_have_text(["Running"])
        page.clock.run_for("02:01")
        expect(status.locator(".sb-badge:visible")).to_have_text(["Closed"])


def test_without_a_script_a_page_claims_only_a_phase_that_cannot_go_stale(visit):
    with visit("", java_script_enabled=False) as page:
        expect(page.locator("[data-phase]:visible .sb-badge")).to_have_text(["Finished"])
        expect(page.get_by_text("The end of 2026-06-30, anywhere on Earth")).to_be_visible()


def test_a_ruling_is_shown_with_its_reason_and_outlives_the_folder(visit, board):
    for path in ("method/cheat/", "methods/", "changes/"):
        with visit(path) as page:
            expect(page.get_by_role("main")).to_contain_text(REASON)
            expect(page.get_by_role("main")).to_contain_text("Disqualified")
            expect(page.get_by_role("main")).not_to_contain_text("withdrawn")
            expect(page.locator(INJECTED)).to_have_count(0)
    with visit(QUIZ) as page:
        assert (names(page)[:2], column(page, "rank")[:2]) == (["Prober", "Simulated 0"], [1, 2])
    shutil.rmtree(board / "submissions/cheat")
    configure(board, barred=[{"owner": "owner-m0", "benchmark": "open", "reason": "Two names."}])
    site = built(board)
    assert all(REASON in text_of(site, address) for address in ("methods", "changes", FINAL))
    assert "Simulated 0" not in text_of(site, "benchmarks/open/quiz"), "before any `score`"
    page = text_of(site, "method/m0")
    assert "Its owner is barred on Open. The maintainers' reason: Two names." in page
    assert "The {Cup · Quiz" in page and "Open · Quiz" not in page


@pytest.mark.parametrize("edit", ["owner: somebody-else", "owner: [broken"])
def test_a_barred_owner_cannot_edit_their_way_back(board, edit):
    configure(board, barred=[{"owner": "owner-m0", "reason": "Two names."}])
    described = board / "submissions/m0/submission.yml"
    described.write_text(re.sub("owner: .*", edit, described.read_text()))
    shown = {method for _, _, method, _ in table(board, "cup/quiz")}
    assert "m1" in shown and "m0" not in shown
    site = built(board)
    assert "method/m0/" not in (site / QUIZ / "index.html").read_text(encoding="utf-8")
    assert "Barred" in text_of(site, "method/m0")


def test_a_caption_does_not_doubt_a_lead_that_the_rank_range_calls_clear(board):
    """The leader has all that the next has right, and eight more. Their intervals overlap."""
    enter(board, "better", 68, 90, task="open/quiz", name="Better")
    run("score", board=board)
    site = built(board)
    assert "First of 3, and clearly ahead." in text_of(site, "benchmarks/open")
    assert "Best accuracy: Better, at 85.00 %." in text_of(site, "benchmarks/open/quiz").replace(
        "\xa0", " "
    )


def test_a_bundle_that_is_not_scored_says_why_and_that_the_earlier_row_stays(board):
    enter(board, "m1", 1, 1, name="Simulated 1").write_bytes(b"not a bundle")
    enter(board, "crammer", 40, 40, task="open/quiz")
    enter(board, "m0", 40, 40, name="Simulated 0")
    declare(board, "open", opens="2026-04-01")
    declare(board, "cup", closes="2026-03-02")
    run("score", board=board)
    site = built(board)
    for method, *phrases in [
        ("m1", "Refused", "not a bundle", "the earlier one's", "62.50"),
        ("m0", "Waiting", "came after the deadline", "the earlier one's", "75.00"),
        ("crammer", "Waiting", "has not opened yet", "the earlier one's", "25.00"),
    ]:
        page = text_of(site, f"method/{method}")
        assert all(phrase in page for phrase in phrases), page


def test_a_closed_task_keeps_its_leaderboard_on_every_page(board):
    (board / "benchmarks/open/quiz/items.jsonl").unlink()
    run("score", board=board)
    site = built(board)
    page = text_of(site, "benchmarks/open/quiz")
    assert "This task is closed." in page and "Scored on 80 live items." in page
    assert "Simulated 0 75.00" in page and "papers" not in page and "Out of date" not in page
    home = text_of(site, "")
    assert "Quiz Closed" in home and "Quiz (closed)" in home and "From papers" not in home
    assert "Quiz is closed." in text_of(site, "benchmarks/open")
    page = text_of(site, "method/crammer")
    assert "Scored" in page and "Waiting" not in page and "live part closed" in page
    configure(board, disqualified=[{"method": "m0", "reason": "Copied."}])
    assert "closed 2 of 2" in text_of(built(board), "method/crammer")
    assert "Places still count 1 method that left" in text_of(site, "benchmarks/open/quiz")


def test_a_final_ranking_outlives_its_methods_and_its_benchmark(site, board):
    def frozen(site):
        return {n: data for n, data in snapshot(site / FINAL).items() if not n.endswith(".html")}

    shutil.rmtree(board / "benchmarks/cup")
    shutil.rmtree(board / "submissions/m1")
    shutil.rmtree(board / "submissions/m0")
    enter(board, "m0", 1, 1, task="open/quiz", name="Impostor", owner="other")
    run("score", board=board)
    later = built(board)
    assert frozen(later) == frozen(site) != {}
    start = "Frozen One entry per owner"
    assert (
        text_of(later, FINAL).partition(start)[2] == text_of(site, FINAL).partition(start)[2] != ""
    )
    assert "method/m0" not in (later / FINAL / "index.html").read_text("utf-8")
    assert "Final rankings" not in text_of(later, "method/m0")
    assert "its final ranking stays" in text_of(later, "method/prober")
    assert FINAL in (later / "index.html").read_text("utf-8")
    assert_links_lead_somewhere(later)


def test_a_second_final_ranking_says_how_often_the_part_was_used(board):
    under_git(board)
    run("finalize", "cup", "--name", "again", "--yes", board=board)
    site, commit = built(board), git(board, "rev-parse", "HEAD")[:12]
    assert "2 times; this was number 1" in text_of(site, FINAL)
    page = text_of(site, "finals/cup/again")
    assert "1 earlier final ranking published scores on it" in page and f"Commit {commit}" in page
    assert "Cheat" not in page


def test_tries_that_were_scored_before_the_part_was_held_out_are_owned_up_to(tmp_path):
    root = new_board(tmp_path)
    add_quiz(root, "cup/quiz", holdout=0)
    enter(root, "early", 40, 60)
    run("score", board=root)
    declare(root, "cup", holdout=None)
    run("finalize", "cup", "--name", "spring", board=root)
    assert "1 try on this track had been scored on whole splits" in text_of(built(root), FINAL)


def test_no_byte_depends_on_a_digest_of_the_truth_or_on_the_process(board, tmp_path):
    def scrambled(value):
        if isinstance(value, dict):
            secret = {"truth", "seal", "step"}
            return {
                key: "0" * 32 if key in secret and len(entry) > 8 else scrambled(entry)
                for key, entry in value.items()
            }
        return list(map(scrambled, value)) if isinstance(value, list) else value

    def build(seed):
        command = [sys.executable, "-m", "spatialboard", "build", "--out", tmp_path / seed]
        settings = {"PYTHONHASHSEED": seed, "SOURCE_DATE_EPOCH": "1800000000"}
        subprocess.run(command, cwd=board, env=os.environ | settings, check=True)
        return snapshot(tmp_path / seed)

    under_git(board)
    first = build("1")
    for path in (board / "results").rglob("*.json"):
        path.write_text(json.dumps(scrambled(json.loads(path.read_text()))))
    assert "0" * 32 in (board / "results/cup/spring.final.json").read_text()
    assert "benchmarks/cup/quiz/ledgers/default.json" in first
    assert [name for name, data in build("2").items() if first[name] != data] == []


@pytest.mark.parametrize("path", ["", QUIZ, FINAL, f"{FINAL}tables/", "method/cheat/", "changes/"])
def test_pages_are_accessible_and_fit_in_both_schemes(visit, path):
    with visit(path) as page:
        assert_accessible(page)
