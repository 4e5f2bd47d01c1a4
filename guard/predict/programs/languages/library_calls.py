"""What library calls do, by name. Python, Node, Perl and Ruby share most of the names."""

from guard.predict.programs import secrets
from guard.predict.programs.dispatch import use
from guard.predict.programs.files.utilities import copy_tree, move_tree
from guard.predict.programs.github import request
from guard.predict.shell.command import Command
from guard.predict.shell.values import UNKNOWN, known, nth
from guard.predict.shell.walk import run_if_valid

Value = str | list[str]

MEANINGS = {
    "run": "system popen Popen run call check_call check_output getoutput getstatusoutput spawn exec execFile"
    " execa create_subprocess_shell create_subprocess_exec capture2 capture3 readpipe",
    "execv": "execv execvp execve execvpe execl execlp posix_spawn posix_spawnp",
    "open": "open FileIO ZipFile TarFile GzipFile",
    "read": "readFile read_text read_bytes createReadStream readTextFile read readlines foreach read_file"
    " slurp load_dotenv dotenv_values getline",
    "write": "writeFile appendFile write_text write_bytes createWriteStream writeTextFile write write_file"
    " truncate",
    "edit": "touch chmod chown utime utimes",
    "delete": "remove unlink rmtree rm rm_rf rm_r rm_f rmdir delete remove_tree",
    "copy": "copy copy2 copyfile copyFile copytree cp cp_r",
    "move": "move rename renames replace mv",
    "link": "symlink link",
    "folder": "mkdir makedirs",
    "request": "post put patch",
}
BY_NAME = {name: meaning for meaning, names in MEANINGS.items() for name in names.split()}


def source(command: Command, inline: list[str], operands: list[str]) -> tuple[str, list[str]]:
    """Return an interpreter's code and its `argv`. The code is inline, in a file or on the standard input.

    For inline code, `argv` starts with "-c".
    """
    if inline:
        code = "\n".join(inline)
        arguments = ["-c", *operands]
        is_on_disk = False
    else:
        arguments = operands or ["-"]
        code, is_on_disk = command.program_text(arguments[0])
    if code.strip() == UNKNOWN and not is_on_disk and (inline or arguments[0] == "-"):
        command.note_unknown_code("code that only exists at run time")
    if not is_on_disk:
        secrets.judge_code(command, code)
    return code, arguments


def flat(values: list[Value]) -> list[str]:
    return [word for value in values for word in ([value] if isinstance(value, str) else value)]


def call(command: Command, name: str, values: list[Value]) -> None:
    """Note what a library's function would do with these values."""
    meaning = BY_NAME.get(name.removesuffix("Sync"), "")
    if name in ("load_dotenv", "dotenv_values") and command.in_script:  # as `--env-file` does
        return
    words = flat(values)
    first = nth(words, 0, UNKNOWN)
    second = nth(words, 1, UNKNOWN)
    command = command.as_from_file()  # what a program computes is not asked about
    if meaning == "run" and (len(words) == 1 or (" " in first and isinstance(values[0], str))):
        run_if_valid(command, " ".join(words))
    elif meaning in ("run", "execv"):
        command.run([first, *words[2:]] if meaning == "execv" else words)
    elif first.startswith(("https://", "http://")):
        request(command, name if meaning in ("request", "delete") else "GET", first, "".join(words[1:]))
    else:
        _on_files(command, name, meaning, [_place(command, word) for word in words], second)


def _place(command: Command, word: str) -> str:
    """Return a path, or "" if it starts with a computed part and cannot be recognised as a secret's."""
    if not word.startswith(UNKNOWN) or "/" in word:
        return word
    return word if command.is_secret(f"{command.cwd}/{word.replace(UNKNOWN, '*')}") else ""


def _on_files(command: Command, name: str, meaning: str, paths: list[str], text: str) -> None:
    """Record a call that works on files. `text` is its second argument: a mode, or what is written."""
    first = nth(paths, 0)
    second = nth(paths, 1)
    if meaning == "open":
        mode = text.partition(":")[0]  # an archive's compression follows the colon
        if set(mode).isdisjoint("wax+"):
            command.read(first)
        else:
            command.write(first)
    elif meaning == "write":
        command.write(first, known(text))
    elif meaning in ("copy", "move") and second:
        source = first or UNKNOWN
        is_into = command.is_folder(second) and name in ("copy", "copy2", "move", "cp", "mv")
        target = f"{second}/{source.rpartition('/')[2]}" if is_into else second
        if meaning == "move" and first:
            move_tree(command, source, target)
        else:
            copy_tree(command, source, target)
    elif meaning == "link" and second:
        command.run(["ln", "-s", first or UNKNOWN, second])
    else:
        if name not in ("unlink", "chmod"):  # in Perl these take a list, and `chmod` takes the mode first
            paths = [first]
        role = {"copy": "read", "move": "remove"}.get(meaning, meaning)  # the target is not known
        use(command, role, [path for path in paths if path])
