- id: guard
  name: guard
  description: Refuses a commit that holds a secret, a protected path or a change outside the approved plan.
  entry: guard check --staged
  language: python
  always_run: true # pre-commit passes no deleted files, so guard asks git itself
  pass_filenames: false
  verbose: true # notices are printed on a pass too
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
- id: guard-push
  name: guard (push)
  description: Refuses a push that an agent started. `guard init` adds a native hook that also sees deletions.
  entry: guard hook pre-push
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
