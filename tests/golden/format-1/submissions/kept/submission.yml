architecture: none
description: Predictions made up to give known scores.
family: Fixtures
links:
  code: https://example.org
model_version: '1.10'
name: Kept for the format
open_weights: true
owner: octocat
parameters: '0'
prompt: Answer with a letter.
settings:
  stride: '2'
training_data: none
