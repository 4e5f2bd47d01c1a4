from tests.support.clis import client, model

__all__ = ["client", "model"]
