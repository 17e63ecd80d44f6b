"""Goes through the open pull requests before a run scores, and the merged ones after it.

Whatever GitHub fails to answer is left for the next run, and scoring goes on without it.
"""

import contextlib
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property

from spatialboard import clock, github
from spatialboard.board.config import CONFIG_FILE, Config
from spatialboard.board.folder import Board
from spatialboard.board.git import Git, GitError
from spatialboard.board.records import parse_yaml
from spatialboard.check.trials import Scratch, Trial
from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard.results.fingerprints import digest
from spatialboard_evaluator.run.admission import answers, decisions
from spatialboard_evaluator.run.admission.conversations import Conversations
from spatialboard_evaluator.run.admission.merging import TurnedAway, tried_merge
from spatialboard_evaluator.run.admission.open_requests import OpenRequest, open_requests
from spatialboard_evaluator.run.arrivals import History
from spatialboard_evaluator.run.authorship import github_home
from spatialboard_evaluator.run.failures import whereabouts
from spatialboard_evaluator.run.plan import Say
from spatialboard_evaluator.run.receipts import MergeReceipt, merges, signed
from spatialboard_evaluator.run.upstream import ATTEMPTS, Upstream

# A merged pull request that has had no last answer by then gets none.
_PATIENCE = timedelta(180)


def _situation(request: OpenRequest, obstacle: str | None) -> str:
    """With the day, since a try may come free, or a challenge open."""
    return digest([request.head, request.description, obstacle, clock.today().isoformat()])


class Desk:
    def __init__(self, board: Board, upstream: Upstream, say: Say, dry: bool) -> None:
        self.board, self.upstream, self.say, self.dry = board, upstream, say, dry
        self.talk: Conversations | None = None
        # The branch's commit, which moves on with each merge.
        self.base = ""
        # Why an entry that belongs in a final ranking may not be merged yet.
        self.outstanding: list[str] = []

    def admit(self, base: str, thorough: bool) -> str:
        """Merges what may be merged, and returns the branch's commit after that."""
        git, self.base = self.upstream.git, base
        text = git.raw("cat-file", "blob", f"{base}:./{CONFIG_FILE}").decode("utf-8-sig", "replace")
        self.config = parse_yaml(text, f"{self.upstream}: {CONFIG_FILE}", Config)
        home = github_home(git, self.upstream.remote, self.config)
        if home is None or self.config.admission == "manual":
            return base
        with self._while_github_answers():
            # gh cannot follow a renamed repository's redirect when it writes.
            home = github.get(f"repos/{home}")["full_name"]
            notes = self.board.private / "history/pull-requests.json"
            self.talk = talk = Conversations(home, notes, self.dry)
            for request in open_requests(talk, self.upstream.ref.removeprefix("refs/heads/")):
                with self._on_its_own(request.number):
                    if thorough or not self._is_still_held(talk, request):
                        self._consider(talk, request)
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
                    with self._on_its_own(receipt.number):
                        answer = scores.answer(receipt)
                        talk.tell(receipt.number, ["merged", answer.states], answer.text)
                        if answer.is_last:
                            talk.notes.finished.add(receipt.number)

    def _leave(self, why: str) -> None:
        self.say(why)
        self.outstanding.append(why)

    @contextlib.contextmanager
    def _while_github_answers(self) -> Iterator[None]:
        try:
            yield
        except github.GitHubError as error:
            self._leave(f"Pull requests are left for the next run. {error}")
            if isinstance(error, github.NoLogin):
                self.say(f"To merge them yourself, set `admission: manual` in {CONFIG_FILE}.")
        finally:
            if self.talk:
                self.talk.save()

    @contextlib.contextmanager
    def _on_its_own(self, number: int) -> Iterator[None]:
        """One pull request may be locked, deleted or malicious, and the others must go on."""
        try:
            yield
        except github.Unavailable:
            raise
        except (UserError, OSError) as error:
            self._leave(f"Pull request {number}: is left for the next run. {error}")
        except Exception as error:
            self._leave(f"Pull request {number}: checking it failed with {whereabouts(error)}.")

    @cached_property
    def scratch(self) -> Scratch:
        # A merge needs the commit that a pull request started from.
        _ = History(self.upstream.git, self.base, self.upstream.remote).is_whole
        return Scratch(self.upstream.git, self.board.private.resolve() / "checkout" / "trial")

    def _is_still_held(self, talk: Conversations, request: OpenRequest) -> bool:
        """Checking the whole board for each would let many that wait slow down the rest."""
        if (noted := talk.notes.held.get(request.number)) is None:
            return False
        if noted == _situation(request, self.base):
            self.say(f"Pull request {request.number}: is still turned away.")
            return True
        why = decisions.lacks_approval(self.config, talk.home, request)
        if is_same := noted == _situation(request, why):
            self.say(f"Pull request {request.number}: {why}")
        return is_same

    def _consider(self, talk: Conversations, request: OpenRequest) -> None:
        talk.notes.held.pop(request.number, None)
        self.upstream.fetch_commit(request.head)
        try:
            if not any(self._settle(talk, request) for _ in range(ATTEMPTS)):
                raise UserError("The branch keeps moving.")
        except TurnedAway as why:
            self.say(f"Pull request {request.number}: is turned away. {why.problems[0]}")
            refusal = answers.refusal(request.head, why.problems)
            talk.tell(request.number, [request.head, why.problems], refusal)
            talk.notes.held[request.number] = _situation(request, self.base)

    def _settle(self, talk: Conversations, request: OpenRequest) -> bool:
        """False if the branch has moved meanwhile, so that it must be checked again."""
        if not (trial := tried_merge(self.scratch, self.base, request, self.config.maintainers)):
            return True
        request = decisions.in_time(trial, talk, request)
        about = f"Pull request {request.number}:"
        if why := decisions.lacks_approval(trial.board.config, talk.home, request):
            is_finalist = decisions.brings_finalists(trial)
            (self._leave if is_finalist else self.say)(f"{about} {why}")
            talk.tell(request.number, [request.head, why], answers.waiting(request.head, why))
            talk.notes.held[request.number] = _situation(request, why)
        elif self.dry:
            self.say(f"{about} would be merged.")
        elif not request.is_unchanged(talk.home):
            raise UserError("It has just changed.")
        elif self._push(self._merge(request, trial)):
            self.say(f"{about} is merged.")
        else:
            return False
        return True

    def _merge(self, request: OpenRequest, trial: Trial) -> str:
        receipt = MergeReceipt(
            number=request.number,
            author=request.author,
            received=request.received,
            methods=trial.methods,
            bundles=trial.bundles,
        )
        with_keys = open_board(self.scratch.root, self.board.private)
        line = signed(with_keys, receipt, f"{self.base} {request.head}")
        return Git(self.upstream.git.folder, self.upstream.identity)(
            *("commit-tree", f"{trial.commit}^{{tree}}", "-p", self.base, "-p", request.head),
            *("-m", f"Merge pull request #{request.number}", "-m", line),
        )

    def _push(self, commit: str) -> bool:
        upstream = self.upstream
        try:
            upstream.git("push", "--quiet", upstream.remote, f"{commit}:{upstream.ref}")
        except GitError:
            before, self.base = self.base, upstream.fetch()
            if self.base == before:
                raise
            return False
        self.base = commit
        return True
