"""One module for each stage. Its `run(task)` says whether the stage passed, or raises `Stop`."""
