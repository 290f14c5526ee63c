"""A worker's life, from its checked request to its record, and the pool that limits workers.

The modules are layers: the pool starts a life, a life runs steps, and steps add to a live worker.
"""
