"""An agent's goal, and how closely its calls hold to it."""
