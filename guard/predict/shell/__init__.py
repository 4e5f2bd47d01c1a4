"""Works out which simple commands a shell script would run, without running it or changing a file.

`syntax` parses the text into a tree. `walk` follows that tree as the shell would, with the help of `expand`,
`builtins` and `redirects`. It hands each `Command` to `guard.predict.programs`, which notes the effects.
"""
