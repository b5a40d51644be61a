"""The road from a request to keys, which the API and the operators share."""
