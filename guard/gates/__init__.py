"""The gates that judge what git has seen: the commit and push hooks, and `guard check` in CI."""
