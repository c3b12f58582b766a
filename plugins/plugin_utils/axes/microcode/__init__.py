"""Intel and AMD microcode files: which patch a CPU takes, and the early initrd that carries it."""
