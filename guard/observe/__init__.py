"""What really changed since a checkpoint, by whatever program. The hook and the stages both ask here."""
