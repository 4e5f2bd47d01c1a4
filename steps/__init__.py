"""The stages of a guarded task: plan, implement, capture-diff, review, fix, test, report."""
