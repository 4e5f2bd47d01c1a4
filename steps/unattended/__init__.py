"""The smallest loop over the stages: a worker that runs queued tasks and calls a person when it must."""
