"""From the source of a claim to terms."""
