# yaml-language-server: $schema=../schemas/context-budget.schema.json
# How much each role is shown. The task, plan, diff and findings are always sent whole.
version: 1

# Parts that are sent whole, cut down to the limits below, or left out.
keep: [notes, architecture, coding_rules, security_rules, protected_files, test_commands]
summarize: [raw_logs, previous_attempts]
drop: []

limits:
  raw_log_max_characters: 12000
  previous_attempt_summary_max_characters: 2000
  reviewer_context_file_count: 12 # files that the reviewer is asked to open beyond the diff
  diff_max_characters: 300000 # a larger diff stops the task; it is never reviewed in part
