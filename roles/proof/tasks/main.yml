---
- name: Check the running state against the config
  sidelab.fleet.prove:
    config: "{{ proof_config }}"
    trial: "{{ proof_trial }}"
    previous_boot_id: "{{ proof_previous_boot_id }}"
    stock: "{{ proof_stock }}"
    planned: "{{ proof_planned | bool }}"
    bios: "{{ proof_bios }}"
  vars:
    # Only root can read the kernel's log, which names the options and the microcode that it rejected.
    __proof_needs_log: "{{ proof_as_root | bool or proof_config['microcode'] | default(none) is not none }}"
  become: "{{ (__proof_needs_log and survey_login['needs_become'] | default(true)) or omit }}"
  register: proof_result
  when: not proof_deferred | bool
