---
ansible:
  playbooks:
    converge: ../common/apply/converge.yml
scenario:
  test_sequence: [destroy, create, converge, destroy]
