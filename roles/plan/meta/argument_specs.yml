---
argument_specs:
  main:
    short_description: Survey and plan each host, and print the plan. Follows the role sidelab
