"""Who speaks each turn: candidates, and a model of the conversation that weighs them."""
