"""Scores `choice` tasks."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from spatialboard.forms.answers.parser import parser_for
from spatialboard.metrics.choice import METRICS, NO_ANSWER, NOT_ASKED, Choices
from spatialboard.predictions import Answers, Predictions
from spatialboard_evaluator.scorers.scorer import Scorer, stacked, terms_of
from spatialboard_evaluator.terms import COVERED, GIVEN, Terms


class ChoiceScorer(Scorer):
    @cached_property
    def numbers(self) -> dict[str | None, int]:
        labels = sorted({label for item in self.items for label in item.choices})
        return {None: NO_ANSWER} | {label: number for number, label in enumerate(labels, start=1)}

    @cached_property
    def parsers(self) -> list[Callable[[Sequence[str]], str | None]]:
        return [parser_for(item, self.spec) for item in self.items]

    @cached_property
    def true(self) -> Tensor:
        return self.labels([self.numbers[line.answer] for line in self.truth.lines])

    @cached_property
    def human(self) -> Tensor | None:
        answers = [line.human for line in self.truth.lines]
        numbers = [NOT_ASKED if answer is None else self.numbers[answer] for answer in answers]
        return self.labels(numbers) if any(answer is not None for answer in answers) else None

    def labels(self, numbers: list[int]) -> Tensor:
        return torch.as_tensor(np.array(numbers, np.int32), device=self.device)

    def given(self, predictions: Predictions) -> Tensor:
        assert isinstance(predictions, Answers)
        given, numbers, parsers = [NO_ANSWER] * len(self.items), self.numbers, self.parsers
        for position, samples in predictions.replies:
            given[position] = numbers[parsers[position](samples)]
        return self.labels(given)

    def score(self, predictions: Predictions) -> Terms:
        given = self.given(predictions)
        return terms_of(METRICS, Choices(given, self.true, self.human)) | {GIVEN: stacked(given)}

    def references(self) -> dict[str, Terms]:
        rows = {"chance": {"accuracy": np.array([[1 / len(item.choices) for item in self.items]])}}
        if self.human is not None:
            terms = terms_of(METRICS, Choices(self.human, self.true, None))
            rows["human"] = terms | {COVERED: stacked(self.human != NOT_ASKED)}
        return rows
