"""The secret values that this machine holds, and the one masker that finds them in a text."""

MASK = "[masked by guard]"
