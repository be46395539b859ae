"""From a card to scores: loading a detector, telling it from others, and fitting it."""
