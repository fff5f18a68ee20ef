"""The language of model checkers: expressions over a state, and the properties that use them."""
