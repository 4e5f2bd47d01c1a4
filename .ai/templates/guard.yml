name: guard

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  guard:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # Installed before the checkout and run with -I, so no file of the pull request can stand in for guard.
      - name: Install guard
        env:
          GUARD_SOURCE: ${{ vars.GUARD_SOURCE }}
        run: |
          case "$GUARD_SOURCE" in
            git+*) python -I -m pip install --quiet "guard-steps @ $GUARD_SOURCE" ;;
            *) echo "::error::Set the repository variable GUARD_SOURCE to guard's git URL: git+https://HOST/PATH@COMMIT"; exit 1 ;;
          esac
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Check the change and its evidence
        env:
          BASE: ${{ github.base_ref }}
          NO_TASK: ${{ contains(github.event.pull_request.labels.*.name, 'no-task') }}
        run: |
          set -- --base "origin/$BASE"
          if [ "$NO_TASK" != true ]; then set -- "$@" --require-task; fi
          python -I -m guard check "$@" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          python -I -m guard check "$@" --format github
