---
argument_specs:
  main:
    short_description: Group like hosts, say what is open on them, and suggest the few worth measuring
