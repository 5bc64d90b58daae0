"""Networks and component labels that several baselines share."""
