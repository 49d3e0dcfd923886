# Input is followed across files, so sluice is run once and finds the changed ones itself.
- id: sluice
  name: sluice
  description: Security flaws and secrets that the staged changes introduce
  entry: sluice review --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0

- id: sluice-push
  name: sluice (push)
  description: Security flaws and secrets that a push introduces
  entry: sluice hook pre-push --from-pre-commit
  language: rust
  pass_filenames: false
  always_run: true
  # The framework hides a passing hook's output, which may say that time ran out.
  verbose: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0

- id: sluice-system
  name: sluice
  description: The same as sluice, with the program that is on the PATH
  entry: sluice review --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0

- id: sluice-push-system
  name: sluice (push)
  description: The same as sluice-push, with the program that is on the PATH
  entry: sluice hook pre-push --from-pre-commit
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
