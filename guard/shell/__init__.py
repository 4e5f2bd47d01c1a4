"""Shell text to the simple commands that would run. Nothing here starts a process or changes a file.

`syntax` turns text into a tree. `walk` follows that tree as bash would, with `expand`, `builtins` and
`redirects`, and hands each `Command` to whoever knows programs.
"""
