name: guard

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

jobs:
  guard:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.13"
      # Installed before the checkout and run with -I, so no file of the pull request can stand in for guard.
      - name: Install guard
        env:
          GUARD_SOURCE: ${{ vars.GUARD_SOURCE }}
        run: |
          case "$GUARD_SOURCE" in
            git+*) python -I -m pip install --quiet "guard-steps @ $GUARD_SOURCE" ;;
            *) echo "::error::Set the repository variable GUARD_SOURCE to git+https://HOST/PATH@COMMIT of guard. A fork gets no variables: write that URL into this workflow instead."; exit 1 ;;
          esac
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Check the change and its evidence
        run: |
          python -I -m guard check --require-task --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          python -I -m guard check --require-task --format github
