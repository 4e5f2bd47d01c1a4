"""Shell text to the simple commands that would run. Nothing here starts a process or changes a file.

`words`, `tokens` and `grammar` turn text into the nodes of `tree`. `walk` follows those nodes as bash
would, with `expand`, `builtins` and `redirects`, and hands each `Command` to whoever knows programs.
"""
