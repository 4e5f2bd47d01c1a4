"""Programs that change, list or search files."""
