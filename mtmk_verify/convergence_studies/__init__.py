"""Rate studies: experiments, the engine that runs them, and the rule that judges their curves."""
