---
ansible:
  playbooks:
    converge: ../common/layout/converge.yml
    verify: ../common/layout/verify.yml
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
