"""Tasks in this clone: the journal of each, the branch that it binds, and a person's decisions on it."""
