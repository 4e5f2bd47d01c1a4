"""The mod that masks inside Claude Code, also where no hook can: its files, and the answers that it gets."""

import json
import os
import sys

from guard import layout, state
from guard.repo import Repo
from guard.secrets import shapes
from guard.secrets.masker import PIECE, Masker
from guard.util import paths
from guard.util.json_objects import Json

NAME = "guard-mask"
SOURCE = f"{os.path.dirname(__file__)}/mod"
LIVE = "GUARD_MASKED"  # the mod sets this, and the hooks then leave masking to it


def write(folder: str) -> None:
    for path in paths.files_under(SOURCE):
        text = paths.text(path).replace("__COMMAND__", json.dumps(layout.command("hook", "mod")))
        paths.write(folder + path.removeprefix(SOURCE), text)


def offer(repo: Repo) -> Json:
    """Make a marketplace of the mod, and return the settings that load it."""
    folder = f"{repo.store}/mod"
    name = f"guard-{state.key(folder)}"  # Claude Code knows a marketplace by its name alone
    write(f"{folder}/{NAME}")
    listing = {"name": name, "owner": {"name": "guard"}, "plugins": [{"name": NAME, "source": f"./{NAME}"}]}
    paths.write(f"{folder}/.claude-plugin/marketplace.json", json.dumps(listing))
    source = {"source": {"source": "directory", "path": folder}}
    return {"extraKnownMarketplaces": {name: source}, "enabledPlugins": {f"{NAME}@{name}": True}}


def answer() -> int:
    """Mask the text of a request or, with none, tell the mod what to sift for."""
    request = json.load(sys.stdin.buffer)
    repo = next(filter(None, map(Repo.holding, request["folders"])), None)
    masker = Masker(repo)
    if "text" in request:
        is_off = repo and repo.is_switched_off()
        print(json.dumps({"text": request["text"] if is_off else masker.mask(request["text"])}))
        return 0
    root = repo.root if repo else request["folders"][0]
    state.note(state.note_of(root, "mod"), {"called": True})
    sieve = {
        "root": root,
        "sources": [*masker.known["sources"], f"{state.folder()}/{state.note_of(root, 'values')}"],
        "values": list(masker.origins),
        "piece": PIECE,
        "pieces": [piece for piece in masker.pieces if not piece.isalpha() or not shapes.is_words(piece)],
        "shapes": [[shapes.TOKEN], [shapes.KEY_BLOCK], [shapes.NAMED, "i"]],
    }
    print(json.dumps(sieve))
    return 0
