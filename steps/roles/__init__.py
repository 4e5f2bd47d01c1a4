"""What a role is shown, who takes it, and what is checked of its run and its answer."""
