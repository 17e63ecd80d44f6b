format: 1
title: spatialboard
description:
# Where the site is published, and the repository that takes pull requests.
url:
repository:
# GitHub handles of the people who run the board. No quota applies to them.
maintainers: []
# Bundles that an owner may have scored on one task and track, in so many days.
quota:
  tries: 3
  days: 30
# Hosts that bundles too large for git may be downloaded from, and that they redirect to.
# `send` puts them in a release on GitHub. For Hugging Face, add huggingface.co and "*.hf.co".
hosts: [github.com, "*.githubusercontent.com"]
