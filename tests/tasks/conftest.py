from tests.steps.shop import begun, passed, shop

__all__ = ["begun", "passed", "shop"]
