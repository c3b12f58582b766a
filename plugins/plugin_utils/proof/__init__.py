"""What a host reported, held against what its config asked for."""
