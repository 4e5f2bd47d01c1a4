# yaml-language-server: $schema=../schemas/routing.schema.json
version: 1

# Your own, beside claude, codex, cursor, local and human. The prompt is on stdin, the answer on stdout.
#   mine: {command: [python3, agent.py], vendor: acme}
providers: {}

# Only `provider` is required. `plan_reviewer` and `final_judge` run only if they are named here.
roles:
  planner: {provider: claude, fallback: codex, mode: read_only, timeout_seconds: 600}
  plan_reviewer: {provider: codex, fallback: claude, model: sol, effort: xhigh, timeout_seconds: 900}
  implementer: {provider: codex, fallback: claude, mode: workspace_write, timeout_seconds: 1800}
  reviewer: {provider: claude, fallback: codex, model: opus, effort: xhigh, timeout_seconds: 1200}
  fixer: {provider: codex, fallback: claude, mode: workspace_write, fresh_session: false}
  tester: {provider: local, fallback: human, mode: command_only}

# `make implement LANE=bulk` lays these over the roles. A lane never changes the reviewer.
lanes:
  fast:
    implementer: {provider: claude, model: sonnet, effort: high}
    fixer: {provider: claude, model: sonnet, effort: high}
  bulk:
    implementer: {provider: codex, effort: high}
    fixer: {provider: codex, effort: high}

risk_overrides:
  low: {require_plan_approval: false, require_human_approval: false, max_fix_rounds: 2}
  medium: {require_plan_approval: true, require_human_approval: true, max_fix_rounds: 2}
  high: {require_plan_approval: true, require_human_approval: true, max_fix_rounds: 1}

# A shell command that prepares a new worktree, such as `uv sync` or `npm ci`.
worktree_setup: ""
