"""What a review works with: the diff, its authors, the base's files, and the findings."""
