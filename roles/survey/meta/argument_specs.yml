---
argument_specs:
  main:
    short_description: Read a host into survey_result, changing nothing
    options:
      survey_boot:
        description: Also find out whether the host would come back from a one-shot boot. Needs root.
        type: bool
        default: false
      survey_jobs:
        description: Workloads whose needs to check.
        type: list
        elements: dict
        default: []
      survey_as_root:
        description: Become root, as workloads with a user of their own need.
        type: bool
        default: false
      survey_services:
        description: With survey_boot, the services that are to stay off, to look up their own names.
        type: list
        default: []
