---
argument_specs:
  main:
    short_description: Read a host into survey_result. Changes nothing
    description:
      - >-
        The role finds a usable Python, and reads the host's hardware, kernel, mitigations and boot set-up. It also
        registers C(survey_login), from which other roles learn whether they need become.
      - You can use this role in your own playbook.
    examples: |
      - name: Read the host
        ansible.builtin.include_role:
          name: sidelab.fleet.survey
      - name: Show its kernel
        ansible.builtin.debug:
          var: survey_result['survey']['state']['kernel']
    options:
      survey_boot:
        description: Also check that the host would come back from a one-shot boot. Needs root.
        type: bool
        default: false
      survey_jobs:
        description: Workloads whose needs to check.
        type: list
        elements: dict
        default: []
      survey_as_root:
        description: Become root. Workloads that run as another user need this.
        type: bool
        default: false
      survey_services:
        description: With survey_boot, the services that are to stay off. The survey looks up their units' real names.
        type: list
        elements: str
        default: []
      survey_sample:
        description: Also watch a Linux host for three seconds, for its event rates and its processes under SSBD or STIBP.
        type: bool
        default: false
