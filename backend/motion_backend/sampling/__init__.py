"""From a Shot to a Take."""
