---
argument_specs:
  main:
    short_description: Run a host's planned trials and restore it. Follows the role plan
  steps:
    short_description: Run trials for as long as one is due. Belongs to a host's turn
