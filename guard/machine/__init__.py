"""What is where on a person's machine: credentials, temporary folders, caches and build output."""
