---
argument_specs:
  main:
    short_description: Group hosts by hardware type, list their open vulnerabilities, and suggest which to measure
    description:
      - The role changes nothing on the hosts, and needs no root. The playbook C(sidelab.fleet.survey) runs it.
      - You can use this role in your own playbook.
    examples: |
      - name: Find out which hosts are worth measuring
        ansible.builtin.include_role:
          name: sidelab.fleet.census
    options:
      survey_result:
        description: The host's survey. The role survey sets it when this role runs it.
        type: dict
