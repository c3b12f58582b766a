---
- name: Hold the running state against the config
  sidelab.fleet.prove:
    config: "{{ proof_config }}"
    trial: "{{ proof_trial }}"
    previous_boot_id: "{{ proof_previous_boot_id }}"
    stock: "{{ proof_stock }}"
  register: proof_result
