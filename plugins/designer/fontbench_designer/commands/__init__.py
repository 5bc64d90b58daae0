"""The `template` and `generate` commands, which validate their options and call one function."""
