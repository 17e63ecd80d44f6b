"""A board: one folder of public files, and a private folder for its key and truth."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spatialboard import atomic
from spatialboard.board.benchmarks import BenchmarkSpec
from spatialboard.board.config import Config
from spatialboard.board.git import Git, add_ignore_patterns, literal_pattern
from spatialboard.board.records import NAME_PATTERN, read_yaml
from spatialboard.board.tasks import Benchmark, FindKind, Task
from spatialboard.errors import Problems, UserError, suggestion

PRIVATE_VARIABLE = "SPATIALBOARD_PRIVATE"
PRIVATE_FOLDER = ".private"
CACHE_FOLDER = "cache"
# What the private folder's own repository leaves out: scratch space, and bundles.
_NO_BACKUP = "/cache/\n/checkout/\n/work/\n/downloads/\n/score.lock\n.*.draft\n"


@dataclass(frozen=True, eq=False)
class Board:
    """Files are read once, on first use. Open the board again to see later changes."""

    root: Path
    config: Config
    private: Path
    find_kind: FindKind

    @property
    def submissions(self) -> Path:
        return self.root / "submissions"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def cache(self) -> Path:
        """Scoring keeps work here that it can do again, in a folder for each task."""
        return self.private / CACHE_FOLDER

    @cached_property
    def benchmarks(self) -> dict[str, Benchmark]:
        found = {}
        with Problems() as problems:
            for path in sorted(self.root.glob("benchmarks/*/benchmark.yml")):
                if not re.fullmatch(NAME_PATTERN, path.parent.name):
                    problems.add(f"{path.parent}: name it with letters, digits, '-' and '_' only.")
                with problems.collect():
                    benchmark = Benchmark(
                        path.parent, read_yaml(path, BenchmarkSpec), self.find_kind
                    )
                    if benchmark.tasks:
                        found[benchmark.name] = benchmark
        return found

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {t.id: t for benchmark in self.benchmarks.values() for t in benchmark.tasks.values()}

    def task(self, name: str) -> Task:
        if name not in self.tasks:
            raise UserError(
                f"There is no task {name!r}; tasks are named BENCHMARK/TASK. "
                + suggestion(name, self.tasks)
            )
        return self.tasks[name]

    def truth_folder(self, task: Task) -> Path:
        """Holds truth.jsonl and the maps that it names."""
        return self.private / "truth" / task.id if task.hidden else task.folder

    def prepare_private(self) -> Path:
        """Makes the private folder, readable by its owner alone and ignored by the board's git.

        It is a git repository of its own, because `git clean -x` deletes any other ignored folder.
        """
        self.private.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.private.chmod(0o700)
        self._ignore(self.private)
        if not (self.private / ".git").exists():
            Git(self.private).ask("init", "--quiet", "--template=")
        is_repository = (self.private / ".git").exists()
        atomic.write(self.private / ".gitignore", _NO_BACKUP if is_repository else "*\n")
        return self.private

    def keep_out_of_git(self, source: Path) -> str:
        """Has git ignore a source of hidden truth that lies in the board. Says so if it did."""
        if source.resolve().is_relative_to(self.private.resolve()) or not self._ignore(source):
            return ""
        return f"{source} holds the truth, so .gitignore now lists it. Never commit it."

    def _ignore(self, source: Path) -> bool:
        root, path = self.root.resolve(), source.resolve()
        if root not in path.parents:
            return False
        add_ignore_patterns(
            root / ".gitignore", [literal_pattern(path.relative_to(root).as_posix())]
        )
        return True
