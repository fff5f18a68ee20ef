"""How many samples a model needs: bounds from both sides, and what is measured between them."""
