---
- name: Hold the running state against the config
  sidelab.fleet.prove:
    config: "{{ proof_config }}"
    trial: "{{ proof_trial }}"
    previous_boot_id: "{{ proof_previous_boot_id }}"
    stock: "{{ proof_stock }}"
    planned: "{{ proof_planned | bool }}"
    bios: "{{ proof_bios }}"
  # The kernel's log says why microcode was not loaded.
  become: "{{ (proof_config['microcode'] | default(none) is not none and survey_login['needs_become'] | default(true)) or omit }}"
  register: proof_result
