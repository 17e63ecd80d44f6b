name: Check

# A fork's pull request runs its own copy of this file, so the job holds nothing worth taking,
# and the machine that scores runs its own check before it merges.
on:
  pull_request:

permissions: {}

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: Check
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # GitHub checks out a trial merge, whose first parent is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Install
        run: python .github/install.py
      - name: Check
        run: spatialboard check --base HEAD^1 --author "$AUTHOR"
        env:
          AUTHOR: ${{ github.event.pull_request.user.login }}
