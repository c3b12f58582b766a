"""Answer the user's questions: what is left open, how many more hosts are needed, and whether an update is safe."""
