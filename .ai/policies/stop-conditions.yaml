# yaml-language-server: $schema=../schemas/stop-conditions.schema.json
# A task that passes one of these stops for a person. `guard approve` starts a new count.
version: 1

max_changed_files: 40
max_diff_lines: 3000 # added and removed; generated and binary files do not count
max_cost_usd: 25 # as far as the providers report it

# true: CI runs the tests on the merged code anyway, so a newer base keeps the test result valid.
ci_runs_tests: false
