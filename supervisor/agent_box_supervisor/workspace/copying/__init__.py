"""Makes a private copy of the user's folder, and finds what a worker changed in it. It blocks."""
