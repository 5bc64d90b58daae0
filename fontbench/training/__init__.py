"""The one training loop, and the parts around it."""
