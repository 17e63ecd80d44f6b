# Copy this to .github/workflows/ of a PRIVATE repository, with .github/install.py and
# .github/requirements.txt. Never attach the runner to the public board: any fork's pull request
# could then run code beside the key and the truth.
#
# Variables: BOARD (the board's OWNER/NAME) and PRIVATE_FOLDER (the key's and the truth's folder on
# the runner, outside its work folder). Secrets: BOARD_DEPLOY_KEY (a deploy key of the board with
# write access; unlike GITHUB_TOKEN's, its push starts the board's Pages workflow) and BOARD_TOKEN (a
# token for the board that may write to its pull requests and read its actions, for `gh`).
name: Score

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions: {}

# A dropped run loses nothing: the next one does all that is outstanding.
concurrency:
  group: score
  cancel-in-progress: false

jobs:
  score:
    name: Score
    if: github.event.repository.private
    runs-on: [self-hosted, gpu]
    timeout-minutes: 360
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          path: companion
          persist-credentials: false
      - name: Install
        run: |
          python3 -m venv venv
          venv/bin/python companion/.github/install.py --with-torch
      # The board is data. Nothing in it is installed or run.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ vars.BOARD }}
          ref: main
          path: board
          # Merges and deadlines need the history.
          fetch-depth: 0
          ssh-key: ${{ secrets.BOARD_DEPLOY_KEY }}
          persist-credentials: true
      - name: Score
        run: venv/bin/spatialboard score --push --board board
        env:
          GH_TOKEN: ${{ secrets.BOARD_TOKEN }}
          SPATIALBOARD_PRIVATE: ${{ vars.PRIVATE_FOLDER }}
