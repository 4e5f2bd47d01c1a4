"""Adopting guard in a repository, proving that it works there, and leaving."""
