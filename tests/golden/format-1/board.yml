format: 1
hosts:
- example.org
maintainers:
- octocat
quota:
  days: 30
  tries: 3
title: Golden board
