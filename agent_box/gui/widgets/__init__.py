"""The controls, colours and layout helpers that every page is made of."""
