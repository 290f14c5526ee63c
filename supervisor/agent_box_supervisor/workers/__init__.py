"""A worker's life, from the request to the record, and the pool that limits and stops them."""
