"""The claim engine, and the ledger of both papers' statements."""
