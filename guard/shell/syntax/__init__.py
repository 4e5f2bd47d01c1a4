"""Shell text to a tree. `words` reads single words, and `parser` the commands that they make up."""
