"""Gram matrices as factors, and all factors of a problem as one linear map."""
