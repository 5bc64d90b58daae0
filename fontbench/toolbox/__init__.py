"""Network layers, blocks and losses that methods share."""
