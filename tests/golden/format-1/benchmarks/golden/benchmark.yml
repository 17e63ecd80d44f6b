tasks:
  choice:
    kind: choice
    slices:
    - half
    splits:
    - test
  depth-order:
    kind: depth-order
    splits:
    - test
  distance:
    kind: distance
    splits:
    - test
  dense:
    kind: dense
    splits:
    - test
  matching:
    kind: matching
    splits:
    - test
format: 1
title: golden
truth: open
