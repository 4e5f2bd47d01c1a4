"""Shell text to a tree. `words` and `tokens` read it, and `grammar` has tree-sitter parse its outline."""
