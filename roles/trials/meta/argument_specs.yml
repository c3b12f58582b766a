---
argument_specs:
  main:
    short_description: Run a host's planned trials and restore it. Follows the role plan
