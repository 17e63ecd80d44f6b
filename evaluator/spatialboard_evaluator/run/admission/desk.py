"""Goes through the open pull requests before a run scores, and the merged ones after it.

Whatever GitHub fails to answer is left for the next run, and scoring goes on without it.
"""

import contextlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from spatialboard import clock, github
from spatialboard.board.config import CONFIG_FILE, Config
from spatialboard.board.folder import Board
from spatialboard.board.git import Git, GitError
from spatialboard.board.records import parse_yaml
from spatialboard.check.trials import Scratch
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard_evaluator.run.admission import answers, decisions
from spatialboard_evaluator.run.admission.conversations import Conversations
from spatialboard_evaluator.run.admission.merging import TurnedAway, change_of, merged_tree
from spatialboard_evaluator.run.arrivals import History
from spatialboard_evaluator.run.authorship import github_home
from spatialboard_evaluator.run.failures import whereabouts
from spatialboard_evaluator.run.plan import Say
from spatialboard_evaluator.run.receipts import MergeReceipt, merges, signed
from spatialboard_evaluator.run.upstream import ATTEMPTS, Upstream

# A merged pull request that has had no last answer by then gets none.
_PATIENCE = timedelta(180)


class Desk:
    def __init__(self, board: Board, upstream: Upstream, say: Say, dry: bool) -> None:
        self.board, self.upstream, self.say, self.dry = board, upstream, say, dry
        self.talk: Conversations | None = None
        # The branch's commit, which moves on with each merge.
        self.base = ""

    def admit(self, base: str) -> str:
        """Merges what may be merged, and returns the branch's commit after that."""
        git, self.base = self.upstream.git, base
        text = git.raw("cat-file", "blob", f"{base}:./{CONFIG_FILE}").decode("utf-8-sig", "replace")
        self.config = parse_yaml(text, f"{self.upstream}: {CONFIG_FILE}", Config)
        home = github_home(git, self.upstream.remote, self.config)
        if home is None or self.config.admission == "manual":
            return base
        self.talk = talk = Conversations(home, self.board.private / "history/pull-requests.json")
        with self._while_github_answers():
            branch = self.upstream.ref.removeprefix("refs/heads/")
            listed = github.every(f"repos/{home}/pulls", state="open", base=branch, direction="asc")
            ready = {
                each["number"]: each for each in listed if each["user"] and not each.get("draft")
            }
            arrived = {
                number: talk.received(
                    number, each["head"]["sha"], datetime.fromisoformat(each["updated_at"])
                )
                for number, each in ready.items()
            }
            for number in sorted(ready, key=arrived.__getitem__):
                self._consider(talk, ready[number], arrived[number])
        return self.base

    def answer(self, scored: Board, history: History) -> None:
        """Tells each merged pull request its scores, now that they are published."""
        if (talk := self.talk) is None:
            return
        scores = answers.Scores(scored)
        with self._while_github_answers():
            for _, receipt in merges(scored, history):
                is_recent = clock.now() - receipt.received < _PATIENCE
                if is_recent and receipt.number not in talk.notes.finished:
                    answer = scores.answer(receipt)
                    talk.tell(receipt.number, ["merged", answer.states], answer.text)
                    talk.notes.finished.update([receipt.number] * answer.is_last)

    @contextlib.contextmanager
    def _while_github_answers(self) -> Iterator[None]:
        try:
            yield
        except github.GitHubError as error:
            self.say(f"Pull requests are left for the next run. {error}")
            if isinstance(error, github.NoLogin):
                self.say(f"To merge them yourself, set `admission: manual` in {CONFIG_FILE}.")
                self.talk = None
        finally:
            if self.talk and not self.dry:
                self.talk.save()

    @cached_property
    def scratch(self) -> Scratch:
        # A merge needs the commit that a pull request started from.
        _ = History(self.upstream.git, self.base, self.upstream.remote).is_whole
        return Scratch(self.upstream.git, self.board.private.resolve() / "checkout" / "trial")

    def _consider(self, talk: Conversations, request: dict[str, Any], received: datetime) -> None:
        number, head = request["number"], request["head"]["sha"]
        try:
            for _ in range(ATTEMPTS):
                if self._settle(talk, request, received):
                    return
            self.say(
                f"Pull request {number}: is left for the next run, as the branch keeps moving."
            )
        except TurnedAway as why:
            self.say(f"Pull request {number}: is turned away. {why.problems[0]}")
            self._tell(talk, number, [head, why.problems], answers.refusal(head, why.problems))
        except github.GitHubError as error:
            # Such as a pull request that has just been deleted. The others can go on.
            if error.status not in (404, 410, 422):
                raise
            self.say(f"Pull request {number}: is left for the next run. {error}")
        except (UserError, OSError) as error:
            self.say(f"Pull request {number}: is left for the next run. {error}")
        except Exception as error:
            self.say(f"Pull request {number}: checking it failed with {whereabouts(error)}.")

    def _settle(self, talk: Conversations, request: dict[str, Any], received: datetime) -> bool:
        """False if the branch has moved meanwhile, so that it must be checked again."""
        git, base, scratch = self.upstream.git, self.base, self.scratch
        number, head, author = (
            request["number"],
            request["head"]["sha"],
            request["user"]["login"].lower(),
        )
        # A bare id is taken as present if the object is, so this costs nothing the second time.
        git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", self.upstream.remote, head)
        change = change_of(scratch, base, head)
        is_maintainers = author in self.config.maintainers
        if (
            not change
            or not change.submits(scratch.prefix)
            or (is_maintainers and change.outside(scratch.prefix))
        ):
            return True
        tree, methods = merged_tree(scratch, base, head, change)
        maker = Git(git.folder, self.upstream.identity)
        merge = ("commit-tree", tree, "-p", base, "-p", head, "-m", f"Merge pull request #{number}")
        trial = scratch.trial(base, maker(*merge), author, methods)
        # The rest may name what only a maintainer should see, and is nothing that its author did.
        if own := [fault.text for fault in trial.faults if fault.path.startswith("submissions/")]:
            raise TurnedAway(*own)
        if trial.faults:
            raise UserError(f"The board itself fails `check`: {trial.faults[0].text}")
        if decisions.deadlines_missed(trial.board, trial.bundles, received):
            received = talk.received(
                number, head, decisions.first_seen(talk.home, head) or received
            )
            if missed := decisions.deadlines_missed(trial.board, trial.bundles, received):
                raise TurnedAway(*missed)
        if why := decisions.lacks_approval(trial.board, talk.home, request, author):
            self.say(f"Pull request {number}: {why}")
            self._tell(talk, number, [head, why], answers.waiting(head, why))
            return True
        if self.dry:
            self.say(f"Pull request {number}: would be merged.")
            return True
        now = github.get(f"repos/{talk.home}/pulls/{number}")
        if (now["state"], now["head"]["sha"], now.get("draft", False)) != ("open", head, False):
            self.say(f"Pull request {number}: has just changed, and is left for the next run.")
            return True
        receipt = MergeReceipt(
            number=number, author=author, received=received, methods=methods, bundles=trial.bundles
        )
        line = signed(open_board(scratch.root, self.board.private), receipt, f"{base} {head}")
        return self._push(number, maker(*merge, "-m", line))

    def _push(self, number: int, commit: str) -> bool:
        upstream = self.upstream
        try:
            upstream.git("push", "--quiet", upstream.remote, f"{commit}:{upstream.ref}")
        except GitError:
            before, self.base = self.base, upstream.fetch()
            if self.base == before:
                raise
            return False
        self.base = commit
        self.say(f"Pull request {number}: is merged.")
        return True

    def _tell(self, talk: Conversations, number: int, about: object, text: str) -> None:
        if not self.dry:
            talk.tell(number, about, text)
